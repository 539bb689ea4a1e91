package cli

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/laminate-operator/laminate/internal/manifests"
)

func newManifests() *cobra.Command {
	var options manifests.Options
	var dir string
	cmd := &cobra.Command{
		Use:   "manifests",
		Short: "Print the install YAML, for clusters without OLM and for bootstrap",
		Long: `Print what installs Laminate: its namespace, CRDs and operator. The operator then
installs the rest. This reads nothing from a cluster.`,
		Example: `  laminate manifests | oc apply --server-side -f -

  # Install it with a new cluster, from a mirror.
  laminate manifests --image mirror.example.com/laminate:v0.1.0 --output-dir install/manifests`,
		Args:              needs(0, 0, ""),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: run(func(cmd *cobra.Command, _ []string) error {
			if dir != "" {
				return manifests.WriteDir(dir, options)
			}
			var out bytes.Buffer
			if err := manifests.Write(&out, options); err != nil {
				return err
			}
			_, err := out.WriteTo(cmd.OutOrStdout())
			return err
		}),
	}
	cmd.Flags().StringVarP(&options.Namespace, "namespace", "n", manifests.DefaultNamespace, "the `NAMESPACE` to install into")
	cmd.Flags().StringVar(&options.Image, "image", "", "run this `IMAGE` in place of the release's own")
	cmd.Flags().StringVar(&dir, "output-dir", "", "write one file for each object into `DIR`, as openshift-install takes them")
	_ = cmd.MarkFlagDirname("output-dir")
	return cmd
}
