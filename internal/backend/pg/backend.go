// Package pg keeps states in a PostgreSQL table, as Terraform's "pg" backend does.
package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhost/tfhost/internal/backend"
)

// Arguments is the type of a backend "pg" block.
func Arguments() cty.Type {
	return backend.Arguments(
		backend.Of(cty.String, "conn_str", "schema_name", "table_name", "index_name"),
		backend.Of(cty.Bool, "skip_schema_creation", "skip_table_creation", "skip_index_creation"),
	)
}

const defaultTable = "states"

type database struct {
	// shared serves the backend's own queries. Each store has a connection to itself, for its lock.
	shared connection
	stores []*store

	schema, tableName, indexName     string
	skipSchema, skipTable, skipIndex bool
}

// Open gives the backend that the arguments describe.
func Open(_ context.Context, v backend.Values) (backend.Backend, error) {
	config, err := parseConnection(v.Text("conn_str", "PG_CONN_STR"), v.Env)
	if err != nil {
		return nil, err
	}
	// Terraform pays no heed to these variables, and they would lead to another, empty table.
	var tableVariable, indexVariable string
	if v.OpenTofu {
		tableVariable, indexVariable = v.Getenv("PG_TABLE_NAME"), v.Getenv("PG_INDEX_NAME")
	}
	return &database{
		shared:     connection{config: config},
		schema:     cmp.Or(v.Text("schema_name", "PG_SCHEMA_NAME"), "terraform_remote_state"),
		tableName:  cmp.Or(v.Text("table_name"), tableVariable, defaultTable),
		indexName:  cmp.Or(v.Text("index_name"), indexVariable, "states_by_name"),
		skipSchema: v.Flag("skip_schema_creation", "PG_SKIP_SCHEMA_CREATION"),
		skipTable:  v.Flag("skip_table_creation", "PG_SKIP_TABLE_CREATION"),
		skipIndex:  v.Flag("skip_index_creation", "PG_SKIP_INDEX_CREATION"),
	}, nil
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (d *database) quotedSchema() string { return quoted(d.schema) }

func (d *database) table() string { return d.quotedSchema() + "." + quoted(d.tableName) }

// read runs a query for which a table that is yet to be created is an empty one.
func (d *database) read(ctx context.Context, c *connection, sql string, params ...[]byte) ([][][]byte, error) {
	rows, err := c.query(ctx, sql, params...)
	if isMissingTable(err) && !d.skipTable {
		return nil, nil
	}
	return rows, err
}

// createTable makes what Terraform would, in one transaction. The lock keeps two creators apart.
func (d *database) createTable(ctx context.Context, c *connection) error {
	const setupLock = -0x7466686f7374
	statements := []string{fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", int64(setupLock))}
	// Even with IF NOT EXISTS, CREATE SCHEMA needs a privilege that the schema's owner may lack.
	schemas, err := c.query(ctx, "SELECT 1 FROM pg_namespace WHERE nspname = $1", []byte(d.schema))
	if err != nil {
		return err
	}
	if len(schemas) == 0 && !d.skipSchema {
		statements = append(statements, "CREATE SCHEMA IF NOT EXISTS "+d.quotedSchema())
	}
	statements = append(statements, "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint",
		"CREATE TABLE IF NOT EXISTS "+d.table()+
			" (id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text)")
	if !d.skipIndex {
		statements = append(statements, "CREATE UNIQUE INDEX IF NOT EXISTS "+quoted(d.indexName)+" ON "+d.table()+" (name)")
	}
	if _, err := c.conn.Exec(ctx, strings.Join(statements, "; ")).ReadAll(); err != nil {
		return fmt.Errorf("create the table of states: %w", err)
	}
	return nil
}

func (d *database) Store(workspace string) (backend.Store, error) {
	s := &store{database: d, connection: connection{config: d.shared.config}, name: []byte(workspace)}
	d.stores = append(d.stores, s)
	return backend.Store{Store: s, Log: &log{store: s}, LockLapses: true}, nil
}

func (d *database) Workspaces(ctx context.Context) ([]string, error) {
	if err := d.shared.ensure(ctx); err != nil {
		return nil, err
	}
	rows, err := d.read(ctx, &d.shared, "SELECT name FROM "+d.table()+" WHERE name IS NOT NULL")
	if err != nil {
		return nil, err
	}
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = string(row[0])
	}
	return backend.ListWorkspaces(names), nil
}

func (d *database) DeleteWorkspace(ctx context.Context, workspace string) error {
	if err := d.shared.ensure(ctx); err != nil {
		return err
	}
	_, err := d.shared.query(ctx, "DELETE FROM "+d.table()+" WHERE name = $1", []byte(workspace))
	return err
}

func (d *database) ForceUnlock(context.Context, string, string) error {
	return errors.New("a lock in PostgreSQL ends with the connection that has it, and no other can release it")
}

func (d *database) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	d.shared.close(ctx)
	for _, s := range d.stores {
		s.close(ctx)
	}
	return nil
}
