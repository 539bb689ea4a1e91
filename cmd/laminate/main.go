// Command laminate merges, checks and imports snippets, and follows stacks in a
// cluster. Under the name kubectl-laminate it is a plugin of kubectl and oc.
package main

import (
	"context"
	"os"

	"github.com/laminate-operator/laminate/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr))
}
