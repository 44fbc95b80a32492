package pg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tfhost/tfhost/internal/backend"
	"github.com/tfhost/tfhost/internal/environ"
)

// parseConnection reads a connection string, with env's PG variables for what it leaves out.
func parseConnection(text string, env environ.Env) (*pgconn.Config, error) {
	defaults := map[string]string{}
	for key, variable := range map[string]string{
		"host": "PGHOST", "port": "PGPORT", "dbname": "PGDATABASE", "user": "PGUSER", "password": "PGPASSWORD",
		"passfile": "PGPASSFILE", "application_name": "PGAPPNAME", "connect_timeout": "PGCONNECT_TIMEOUT",
		"sslmode": "PGSSLMODE", "sslkey": "PGSSLKEY", "sslcert": "PGSSLCERT", "sslrootcert": "PGSSLROOTCERT",
		"options": "PGOPTIONS", "service": "PGSERVICE", "servicefile": "PGSERVICEFILE",
	} {
		if value := env.Get(variable); value != "" {
			defaults[key] = value
		}
	}
	// Terraform insists on TLS unless told otherwise, where pgx would go without.
	if defaults["sslmode"] == "" && defaults["service"] == "" && !regexp.MustCompile(`\bservice\s*=`).MatchString(text) {
		defaults["sslmode"] = "require"
	}
	config, err := pgconn.ParseConfig(withDefaults(text, defaults))
	if err != nil {
		// The library's message quotes the string, and cannot always find the password in it.
		return nil, errors.New("conn_str, with the PG variables, is not a valid connection string, or names a file that cannot be read")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = backend.AnswerTimeout
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

func withDefaults(text string, defaults map[string]string) string {
	keys := slices.Sorted(maps.Keys(defaults))
	if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
		// Of two values for a key the later counts.
		quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
		for _, key := range keys {
			text = fmt.Sprintf("%s='%s' %s", key, quote.Replace(defaults[key]), text)
		}
		return text
	}
	address, err := url.Parse(text)
	if err != nil {
		return text
	}
	_, hasPassword := address.User.Password()
	given := map[string]bool{
		"host": address.Hostname() != "", "port": address.Port() != "", "dbname": len(address.Path) > 1,
		"user": address.User.Username() != "", "password": hasPassword,
	}
	for _, key := range keys {
		if !given[key] && !address.Query().Has(key) {
			separator := "?"
			if strings.Contains(text, "?") {
				separator = "&"
			}
			text += separator + key + "=" + strings.ReplaceAll(url.QueryEscape(defaults[key]), "+", "%20")
		}
	}
	return text
}

// connection is one server process, and so one owner of advisory locks. It connects when it is first used.
type connection struct {
	config *pgconn.Config
	conn   *pgconn.PgConn
}

func (c *connection) alive() bool { return c.conn != nil && !c.conn.IsClosed() }

func (c *connection) ensure(ctx context.Context) (err error) {
	if !c.alive() {
		c.conn, err = pgconn.ConnectConfig(ctx, c.config)
	}
	return err
}

// query runs a statement on the connection as it is, and gives the rows as text.
func (c *connection) query(ctx context.Context, sql string, params ...[]byte) ([][][]byte, error) {
	result := c.conn.ExecParams(ctx, sql, params, nil, nil, nil).Read()
	return result.Rows, result.Err
}

func (c *connection) close(ctx context.Context) {
	if c.conn != nil {
		_ = c.conn.Close(ctx)
	}
}

func isMissingTable(err error) bool {
	const undefinedTable = "42P01"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == undefinedTable
}
