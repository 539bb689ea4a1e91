package merge_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/laminate-operator/laminate/api/v1alpha1"
	"github.com/laminate-operator/laminate/test/testenv"
)

var record = flag.String("record", "", "store this release's objects in testdata/stored under this name, such as v0.2.0")

// recordedCRD stands for the snippet CRD's UID in a recording.
const recordedCRD = "snippet-crd-uid"

func snippetCRD(t *testing.T) string {
	return string(get[apiextensionsv1.CustomResourceDefinition](t, "containerfilesnippets.laminate.dev").UID)
}

// TestStoredObjectsCauseNoWrite loads a cluster as each release left it. Never edit a recording.
func TestStoredObjectsCauseNoWrite(t *testing.T) {
	if *record != "" {
		t.Run("record", recordCluster)
	}
	files, err := filepath.Glob("testdata/stored/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			w := emptyWorld(t, "stored")
			w.load(t, file)
			content, applied, history := w.content(), w.stack().Status.AppliedRevision, len(w.history())
			w.noWrite(func() { w.wait(time.Hour) })
			equal(t, "the applied revision", w.stack().Status.AppliedRevision, applied)
			equal(t, "the count of ControllerRevisions", len(w.history()), history)
			w.stackIs("Ready=True/RolledOut")
			w.progress("10-files", "RolledOut 1 1")
			w.merged("10-files", "20-invalid")
			w.snippetIs("30-failed", "Ready=False/BuildFailed")

			w.reapply(nil)
			w.look()
			equal(t, "the repaired content", w.content(), content)
			w.editStack(func(s *v1alpha1.ContainerfileStackSpec) { s.Snippets.From = v1alpha1.FromNone })
			w.settle()
			equal(t, "the admin's text", w.content(), inline)
		})
	}
}

// load creates the objects with their status, and ties them together by their new UIDs.
func (w *world) load(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	must(t, err)
	uids := []string{recordedCRD, snippetCRD(t)}
	for document := range strings.SplitAfterSeq(string(text), "\n---\n") {
		object := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(strings.NewReplacer(uids...).Replace(document)), object))
		uid, status := object.GetUID(), object.Object["status"]
		object.SetUID("")
		must(t, client.IgnoreNotFound(env.Client.Delete(w.ctx, object)))
		must(t, env.Client.Create(w.ctx, object, client.FieldValidation("Strict")))
		uids = append(uids, string(uid), string(object.GetUID()))
		if object.Object["status"] = status; status != nil {
			must(t, env.Client.Status().Update(w.ctx, object))
		}
	}
}

func recordCluster(t *testing.T) {
	w := emptyWorld(t, "stored")
	w.create(testenv.MachineOSConfig(w.name, inline))
	must(t, w.mco.Settle(w.ctx))
	w.snippet("10-files", "FROM configs AS build\nARG V\nCOPY run.sh .\nRUN sh run.sh \"$V\"\nFROM configs\nCOPY --from=build /out /opt/\nCOPY blob /opt/",
		func(s *v1alpha1.ContainerfileSnippet) {
			s.Spec.Args, s.Spec.After, s.Spec.Conflicts = []v1alpha1.Arg{{Name: "V", Value: "1 2"}}, []string{"early"}, []string{"rival"}
			s.Spec.Files = []v1alpha1.File{{Path: "run.sh", Content: "mkdir /out\n", Mode: new(int32(0o755))}, {Path: "blob", Data: []byte{0, 255}}}
		})
	w.snippet("20-invalid", "ENV A=1\nRUN echo $A", requires("10-files"))
	w.rollOut()
	w.edit("20-invalid", "FROM scratch")
	w.snippet("30-failed", "RUN fail")
	w.rollOut()
	for _, name := range []string{"10-files", "20-invalid", "30-failed"} {
		w.snippetStatus(name)
	}

	var documents []string
	// The ledger names the others, so it goes last.
	for _, kind := range []string{
		"machineconfiguration.openshift.io/v1 MachineConfig", "machineconfiguration.openshift.io/v1 MachineConfigPool",
		"machineconfiguration.openshift.io/v1 MachineOSConfig", "machineconfiguration.openshift.io/v1 MachineOSBuild", "v1 Node",
		"laminate.dev/v1alpha1 ContainerfileSnippet", "laminate.dev/v1alpha1 ContainerfileStack", "apps/v1 ControllerRevision",
	} {
		version, kind, _ := strings.Cut(kind, " ")
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": version, "kind": kind + "List"}}
		must(t, env.Client.List(w.ctx, list))
		for _, object := range list.Items {
			for _, field := range []string{"managedFields", "resourceVersion", "creationTimestamp", "generation"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			if kind == "Node" {
				delete(object.Object, "status")
			}
			document, err := yaml.Marshal(object.Object)
			must(t, err)
			documents = append(documents, strings.ReplaceAll(string(document), snippetCRD(t), recordedCRD))
		}
	}
	must(t, os.MkdirAll("testdata/stored", 0o755))
	must(t, os.WriteFile(filepath.Join("testdata/stored", *record+".yaml"), []byte(strings.Join(documents, "---\n")), 0o644))
}
