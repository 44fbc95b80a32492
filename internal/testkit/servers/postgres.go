package servers

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// Postgres is a PostgreSQL server whose superuser is "postgres", with any password.
type Postgres struct {
	*process
	pkg string
}

// StartPostgres starts the server of the package "postgresql".
func StartPostgres(ctx context.Context, pkg string) (*Postgres, error) {
	pkg, err := filepath.EvalSymlinks(pkg)
	if err != nil {
		return nil, err
	}
	base, err := newProcess(freePort(ctx))
	if err != nil {
		return nil, err
	}
	p := &Postgres{base, pkg}
	p.quit = syscall.SIGQUIT
	err = p.create()
	if err == nil {
		err = p.Restart(ctx)
	}
	if err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

func (p *Postgres) create() error {
	if os.Geteuid() == 0 {
		if err := os.Chown(p.dir, nobody, nobody); err != nil {
			return err
		}
	}
	cmd := p.command("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	cmd.Dir = p.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := command(filepath.Join(p.pkg, "bin", program), args...)
	cmd.Env, cmd.SysProcAttr = []string{"LC_ALL=C"}, unprivileged()
	return cmd
}

// Restart starts the server again after Kill.
func (p *Postgres) Restart(ctx context.Context) error {
	host, port, _ := net.SplitHostPort(p.Address)
	cmd := p.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-c", "fsync=off", "-c", "max_connections=200")
	return p.start(ctx, cmd, func(ctx context.Context) error {
		_, err := p.Query(ctx, "postgres", "SELECT 1")
		return err
	})
}

// PostgresURL is the connection string for a database of the server at an address.
func PostgresURL(address, database string) string {
	return fmt.Sprintf("postgres://postgres@%s/%s?sslmode=disable", address, database)
}

// Query runs SQL as the superuser, and gives the first column of its rows.
func (p *Postgres) Query(ctx context.Context, database, sql string) (column []string, err error) {
	conn, err := pgconn.Connect(ctx, PostgresURL(p.Address, database))
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, sql).ReadAll()
	for _, result := range results {
		for _, row := range result.Rows {
			column = append(column, string(row[0]))
		}
	}
	return column, err
}

// nobody runs the server if this process is root, as PostgreSQL will not run as that.
const nobody = 65534
