package cli

import (
	"log"
	"os"
	"path/filepath"
	"testing"
)

// TestMain keeps the tests from the developer's own cluster and registry logins.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "laminate-cli")
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"KUBECONFIG", "DOCKER_CONFIG", "REGISTRY_AUTH_FILE"} {
		os.Setenv(name, filepath.Join(dir, "absent"))
	}
	os.Unsetenv("KUBERNETES_SERVICE_HOST")
	os.Unsetenv("KUBERNETES_MASTER")
	code := m.Run()
	os.RemoveAll(dir)
	os.Exit(code)
}
