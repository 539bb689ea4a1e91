package standin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// AddPool takes charge of a pool, with every node up to date. If there is no
// such pool it makes one that, like a custom pool, also selects worker.
func (m *MCO) AddPool(ctx context.Context, name string, nodes int) error {
	roles := metav1.LabelSelectorRequirement{Key: prefix + "role", Operator: metav1.LabelSelectorOpIn, Values: slices.Compact([]string{"worker", name})}
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}},
		&mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: mcfgv1.MachineConfigPoolSpec{
			MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{roles}},
			NodeSelector:          &metav1.LabelSelector{MatchLabels: nodeLabels(name)},
		}},
	} {
		if err := m.client.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	m.mu.Lock()
	m.pools[name] = &memory{running: map[string]Request{}}
	m.mu.Unlock()
	return m.step(ctx, name, func(v *view, ctx context.Context) error {
		if err := v.render(ctx, mcfgv1.MachineConfigSpec{OSImageURL: m.Base}); err != nil {
			return err
		}
		v.nodes = make([]node, nodes)
		for i := range nodes {
			if err := v.setNode(ctx, i, node{config: v.pool.Spec.Configuration.Name}); err != nil {
				return err
			}
		}
		return v.writePool(ctx, func(status *mcfgv1.MachineConfigPoolStatus) {
			status.Configuration = v.pool.Spec.Configuration
			v.describe(status)
		})
	})
}

// RemovePool deletes a pool with its nodes, MachineOSConfig and builds.
func (m *MCO) RemovePool(ctx context.Context, name string) error {
	return m.step(ctx, name, func(v *view, ctx context.Context) error {
		delete(m.pools, name)
		errs := []error{v.client.Delete(ctx, v.pool), v.client.DeleteAllOf(ctx, &corev1.Node{}, client.MatchingLabels(nodeLabels(name)))}
		if v.config != nil {
			errs = append(errs, v.client.Delete(ctx, v.config))
		}
		return errors.Join(append(errs, v.deleteBuilds(ctx, func(*mcfgv1.MachineOSBuild) bool { return true }))...)
	})
}

// ChangeFiles starts the rollout of a MachineConfig that changes only files.
func (m *MCO) ChangeFiles(ctx context.Context, pool string) error {
	return m.reconfigure(ctx, pool, func(*mcfgv1.MachineConfigSpec) {})
}

// AddKernelArgument starts a rollout that needs a build, on the same OS image.
func (m *MCO) AddKernelArgument(ctx context.Context, pool, argument string) error {
	return m.reconfigure(ctx, pool, func(spec *mcfgv1.MachineConfigSpec) { spec.KernelArguments = append(spec.KernelArguments, argument) })
}

// Upgrade starts the rollout of another OS image, as a cluster upgrade does.
func (m *MCO) Upgrade(ctx context.Context, pool, base string) error {
	return m.reconfigure(ctx, pool, func(spec *mcfgv1.MachineConfigSpec) { spec.OSImageURL = base })
}

func (m *MCO) reconfigure(ctx context.Context, pool string, change func(*mcfgv1.MachineConfigSpec)) error {
	return m.step(ctx, pool, func(v *view, ctx context.Context) error {
		spec, err := v.specOf(ctx, v.pool.Spec.Configuration.Name)
		if err != nil {
			return err
		}
		change(&spec)
		return v.render(ctx, spec)
	})
}

// render makes a rendered MachineConfig and points the pool at it.
func (v *view) render(ctx context.Context, spec mcfgv1.MachineConfigSpec) error {
	rendered := &mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: "rendered-" + v.pool.Name + "-" + strings.ToLower(rand.Text()[:12])},
		Spec:       spec,
	}
	if err := v.client.Create(ctx, rendered); err != nil {
		return err
	}
	before := v.pool.DeepCopy()
	v.pool.Spec.Configuration.Name = rendered.Name
	return v.client.Patch(ctx, v.pool, client.MergeFrom(before))
}

func (v *view) specOf(ctx context.Context, rendered string) (mcfgv1.MachineConfigSpec, error) {
	config := &mcfgv1.MachineConfig{}
	err := v.client.Get(ctx, client.ObjectKey{Name: rendered}, config)
	return config.Spec, err
}

// blocked says whether the pool is degraded by something other than a build.
func (v *view) blocked() bool {
	return slices.ContainsFunc(v.pool.Status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == mcfgv1.MachineConfigPoolNodeDegraded || c.Type == mcfgv1.MachineConfigPoolRenderDegraded)
	})
}

// target is what the nodes should run, and whether there is an image for it yet.
func (v *view) target() (_ node, ready bool) {
	want := node{config: v.pool.Spec.Configuration.Name}
	if v.config == nil {
		return want, true
	}
	want.image = string(v.config.Status.CurrentImagePullSpec)
	build := v.current()
	return want, is(build, mcfgv1.MachineOSBuildSucceeded) && build.Spec.MachineConfig.Name == want.config
}

func (v *view) rollNode(ctx context.Context) error {
	want, ready := v.target()
	behind := slices.IndexFunc(v.nodes, func(n node) bool { return n != want })
	if behind >= 0 && ready && !v.pool.Spec.Paused && !v.blocked() {
		if err := v.setNode(ctx, behind, want); err != nil {
			return err
		}
	}
	return v.reportPool(ctx)
}

func nodeLabels(pool string) map[string]string {
	return map[string]string{"node-role.kubernetes.io/" + pool: ""}
}

// setNode writes what the node's daemon would after a reboot.
func (v *view) setNode(ctx context.Context, i int, state node) error {
	object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-%d", v.pool.Name, i)}}
	_, err := controllerutil.CreateOrPatch(ctx, v.client, object, func() error {
		object.Labels = nodeLabels(v.pool.Name)
		object.Spec.Unschedulable = true // it has no kubelet
		object.Annotations = map[string]string{
			prefix + "state": "Done", prefix + "currentConfig": state.config, prefix + "desiredConfig": state.config,
		}
		if state.image != "" {
			object.Annotations[prefix+"currentImage"], object.Annotations[prefix+"desiredImage"] = state.image, state.image
		}
		return nil
	})
	if err == nil {
		v.nodes[i] = state
		v.progress++
	}
	return err
}

func (v *view) reportPool(ctx context.Context) error { return v.writePool(ctx, v.describe) }

func (v *view) writePool(ctx context.Context, change func(*mcfgv1.MachineConfigPoolStatus)) error {
	before := v.pool.DeepCopy()
	change(&v.pool.Status)
	if equality.Semantic.DeepEqual(before.Status, v.pool.Status) {
		return nil
	}
	return v.client.Status().Patch(ctx, v.pool, client.MergeFrom(before))
}

// describe fills in the status, with the MCO's messages.
func (v *view) describe(status *mcfgv1.MachineConfigPoolStatus) {
	want, ready := v.target()
	behind := slices.DeleteFunc(slices.Clone(v.nodes), func(n node) bool { return n == want })
	status.ObservedGeneration = v.pool.Generation
	status.MachineCount = int32(len(v.nodes))
	status.UpdatedMachineCount = int32(len(v.nodes) - len(behind))
	status.ReadyMachineCount = status.UpdatedMachineCount

	line := "MachineConfig " + want.config
	if want.image != "" {
		line += " / Image " + want.image
	}
	updated, failed := ready && len(behind) == 0, is(v.current(), mcfgv1.MachineOSBuildFailed)
	if updated {
		status.Configuration = v.pool.Spec.Configuration
	}
	setCondition(status, mcfgv1.MachineConfigPoolUpdated, updated, "All nodes are updated with "+line)
	setCondition(status, mcfgv1.MachineConfigPoolUpdating, !updated && !failed && !v.pool.Spec.Paused, "All nodes are updating to "+line)
	setCondition(status, mcfgv1.MachineConfigPoolImageBuildDegraded, failed, fmt.Sprintf("Failed to build OS image for pool %s", v.pool.Name))
	setCondition(status, mcfgv1.MachineConfigPoolDegraded, failed || v.blocked(), "")
}

func setCondition(status *mcfgv1.MachineConfigPoolStatus, kind mcfgv1.MachineConfigPoolConditionType, holds bool, message string) {
	want := mcfgv1.MachineConfigPoolCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if holds {
		want.Status, want.Message = corev1.ConditionTrue, message
	}
	i := slices.IndexFunc(status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool { return c.Type == kind })
	switch {
	case i < 0:
		status.Conditions = append(status.Conditions, want)
	case status.Conditions[i].Status != want.Status || status.Conditions[i].Message != want.Message:
		status.Conditions[i] = want
	}
}
