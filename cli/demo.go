package cli

import (
	"context"
	_ "embed" // for the sample tables
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

//go:embed demo.sql
var demoTables string

const demoQuery = `SELECT id, symbol, day, quantity,
       sum(quantity) OVER (PARTITION BY symbol ORDER BY day
                           GROUPS BETWEEN 2 PRECEDING AND CURRENT ROW) AS last_3_trading_days
FROM trades
ORDER BY id DESC
LIMIT 5;`

// demonstrate fills the server at url with sample tables, and shows a query, as any client would.
func demonstrate(ctx context.Context, url, password string, out io.Writer) error {
	config, err := pgconn.ParseConfig(url + "?sslmode=prefer")
	if err != nil {
		return err
	}
	config.Password = password
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if err := conn.Exec(ctx, demoTables).Close(); err != nil {
		return err
	}
	fmt.Fprintf(out, "Made the tables trades (1,000,000 rows), shipments, ticks, quotes, temperatures and clicks.\n\n")
	fmt.Fprintf(out, "%s\n\n", demoQuery)

	start := time.Now()
	result := conn.ExecParams(ctx, demoQuery, nil, nil, nil, nil).Read()
	elapsed := time.Since(start)
	if result.Err != nil {
		return result.Err
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', tabwriter.AlignRight)
	for _, field := range result.FieldDescriptions {
		fmt.Fprintf(table, "%s\t", field.Name)
	}
	for _, row := range result.Rows {
		fmt.Fprintln(table)
		for _, value := range row {
			fmt.Fprintf(table, "%s\t", value)
		}
	}
	fmt.Fprintln(table)
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nThat took %d ms over the wire. The server runs until Ctrl-C; connect with:\n\n    psql %s\n", elapsed.Milliseconds(), url)
	return nil
}
