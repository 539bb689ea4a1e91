package scale

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/laminate-operator/laminate/api/v1alpha1"
	"github.com/laminate-operator/laminate/test/testenv"
)

var idle = flag.Duration("idle", 10*time.Minute, "how long to watch the idle controller for writes")

const pools, snippets, bystanders, edits = 50, 1000, 5000, 31

func pool(i int) string { return fmt.Sprintf("pool%02d", i%pools) }

func snippet(i, version int) *v1alpha1.ContainerfileSnippet {
	return testenv.Snippet(fmt.Sprintf("%s-%04d", pool(i), i), pool(i), fmt.Sprintf(
		"# Installs one package.\nARG VERSION=%d\nRUN dnf install -y package%d-$VERSION && \\\n    dnf clean all\nRUN systemctl enable service%[2]d\n", version, i))
}

func stack(name string) *v1alpha1.ContainerfileStack {
	return &v1alpha1.ContainerfileStack{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.ContainerfileStackSpec{SettleTime: &metav1.Duration{}}}
}

func (c *cluster) edit(i, version int) {
	s := snippet(i, version)
	c.must(c.Client.Patch(c.ctx, s, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"content":%q}}`, s.Spec.Content))))
}

// awaitStacks waits until each stack has applied all its snippets, and one has reached this generation.
func (c *cluster) awaitStacks(each int32, generation int64) time.Duration {
	return c.await("the stacks", 250*time.Millisecond, func() bool {
		var list v1alpha1.ContainerfileStackList
		c.must(c.Client.List(c.ctx, &list))
		return !slices.ContainsFunc(list.Items, func(s v1alpha1.ContainerfileStack) bool {
			return s.Status.SnippetCount != each || s.Status.AppliedRevision != s.Status.Revision || s.Status.Snippets[0].AppliedGeneration != generation
		})
	})
}

// BenchmarkPools has 1,000 snippets over 50 pools, beside 5,000 unrelated ConfigMaps and Secrets.
func BenchmarkPools(b *testing.B) {
	c := newCluster(b, "merge-controller")
	data := map[string]string{"data": strings.Repeat("x", 16<<10)}
	c.create(bystanders, func(i int) client.Object {
		name := metav1.ObjectMeta{Namespace: testenv.Namespace, Name: fmt.Sprint("unrelated", i)}
		if i%2 == 0 {
			return &corev1.ConfigMap{ObjectMeta: name, Data: data}
		}
		return &corev1.Secret{ObjectMeta: name, StringData: data}
	})
	c.create(pools, func(i int) client.Object { return testenv.Pool(pool(i)) })
	c.create(pools, func(i int) client.Object { return testenv.MachineOSConfig(pool(i), "FROM configs AS final\nRUN true") })
	c.create(pools, func(i int) client.Object { return stack(pool(i)) })
	c.create(snippets, func(i int) client.Object { return snippet(i, 0) })

	c.start()
	b.ReportMetric(c.awaitStacks(snippets/pools, 1).Seconds(), "s-first-merge")
	c.quiet()
	peak := c.peakMiB()

	// A restart is over when every pool has a change that came while it was down.
	c.must(c.interrupt())
	for i := range pools {
		c.edit(i, 1)
	}
	c.start()
	b.ReportMetric(c.awaitStacks(snippets/pools, 2).Seconds(), "s-restart")
	c.quiet()
	c.measureEdits()

	const reads = `resource="machineosconfigs".*verb="GET"`
	writesBefore, readsBefore := c.writes(), c.requests(reads)
	c.rest(*idle)
	b.ReportMetric(c.writes()-writesBefore, "idle-writes")
	b.ReportMetric((c.requests(reads)-readsBefore)/pools, "idle-looks/stack")
	b.ReportMetric(max(peak, c.peakMiB()), "MiB-peak")
}

// measureEdits times an edit from its request to the write of the MachineOSConfig, in turn with a bare patch.
func (c *cluster) measureEdits() {
	config := testenv.MachineOSConfig(pool(0), "")
	c.must(c.Client.Get(c.ctx, client.ObjectKeyFromObject(config), config))
	bare := testenv.MachineOSConfig("bare", config.Spec.Containerfile[0].Content)
	c.must(c.Client.Create(c.ctx, bare))
	changes, err := c.Client.Watch(c.ctx, &mcfgv1.MachineOSConfigList{}, client.MatchingFields{"metadata.name": config.Name})
	c.must(err)
	defer changes.Stop()

	before := c.objects()
	var edited, patched []time.Duration
	for i := range edits {
		start := time.Now()
		c.edit(0, i+2)
		for change := range changes.ResultChan() {
			if change.Type == watch.Modified {
				break
			}
		}
		edited = append(edited, time.Since(start))
		time.Sleep(time.Second)

		patch := client.MergeFrom(bare.DeepCopy())
		bare.Spec.Containerfile[0].Content += "#"
		start = time.Now()
		c.must(c.Client.Patch(c.ctx, bare, patch))
		patched = append(patched, time.Since(start))
		time.Sleep(200 * time.Millisecond)
	}
	c.quiet()
	strays := 0
	for name, object := range c.objects() {
		own := name == "ContainerfileSnippet/"+snippet(0, 0).Name || name == "MachineOSConfig/bare" ||
			object.GetName() == config.Name || object.GetLabels()[v1alpha1.StackLabel] == config.Name
		if old := before[name]; !own && old.GetResourceVersion() != object.GetResourceVersion() {
			strays++
		}
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
	}
	c.b.ReportMetric(median(edited), "ms-edit")
	c.b.ReportMetric(median(patched), "ms-patch")
	c.b.ReportMetric(median(edited)/median(patched), "edit/patch")
	c.b.ReportMetric(float64(strays), "other-objects-written")
}

// BenchmarkExternal has 5,000 snippets on one External stack.
func BenchmarkExternal(b *testing.B) {
	const count = 5000
	c := newCluster(b, "merge-controller")
	c.create(count, func(i int) client.Object { return snippet(i, 0) })
	all := stack("all")
	all.Spec.Target = v1alpha1.TargetExternal
	all.Spec.Snippets = v1alpha1.SnippetSelection{From: v1alpha1.FromSelector, Selector: &metav1.LabelSelector{}}
	c.must(c.Client.Create(c.ctx, all))

	c.start()
	merged := c.awaitStacks(count, 1)
	b.ReportMetric(merged.Seconds(), "s-merged")
	// Listing them all is dear, so first wait for as many writes.
	merged += c.await("the statuses", time.Second, func() bool { return c.requests(`resource="containerfilesnippets".*verb="PUT"`) >= count })
	ready := c.await("every snippet to be Ready", 5*time.Second, func() bool {
		var list v1alpha1.ContainerfileSnippetList
		c.must(c.Client.List(c.ctx, &list))
		return !slices.ContainsFunc(list.Items, func(s v1alpha1.ContainerfileSnippet) bool {
			return !meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionReady)
		})
	})
	b.ReportMetric((merged + ready).Seconds(), "s-all-ready")
	largest := 0
	for _, object := range c.objects() {
		stored, err := object.MarshalJSON()
		c.must(err)
		largest = max(largest, len(stored))
	}
	b.ReportMetric(float64(largest)/1024, "KiB-largest-object")
	b.ReportMetric(c.peakMiB(), "MiB-peak")
}
