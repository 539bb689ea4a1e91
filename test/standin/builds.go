package standin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/laminate-operator/laminate/test/buildah"
)

func is(build *mcfgv1.MachineOSBuild, state mcfgv1.BuildProgress) bool {
	return build != nil && meta.IsStatusConditionTrue(build.Status.Conditions, string(state))
}

func (v *view) current() *mcfgv1.MachineOSBuild {
	if v.config == nil {
		return nil
	}
	return v.all[v.config.Annotations[CurrentBuild]]
}

// react is the MCO's answer to one change of the MachineOSConfig or its pool.
func (v *view) react(ctx context.Context) error {
	orphan := func(b *mcfgv1.MachineOSBuild) bool { return v.config == nil || !metav1.IsControlledBy(b, v.config) }
	if err := v.deleteBuilds(ctx, orphan); err != nil || v.config == nil || v.blocked() {
		return err
	}
	now, current := v.config.DeepCopy(), v.current()
	known := v.seen != nil && v.seen.UID == now.UID
	var err error
	switch {
	case now.Annotations[PreBuiltImage] != "" && now.Annotations[CurrentBuild] == "":
		err = v.seed(ctx)
	case now.Annotations[PreBuiltImage] != "":
		v.progress++
		return v.annotate(ctx, map[string]*string{PreBuiltImage: nil})
	case metav1.HasAnnotation(now.ObjectMeta, Rebuild) && (!known || !metav1.HasAnnotation(v.seen.ObjectMeta, Rebuild)):
		if current != nil {
			err = v.rebuild(ctx, current.Name)
		}
	case known && !equality.Semantic.DeepEqual(v.seen.Spec, now.Spec),
		current == nil, current.Spec.MachineConfig.Name != v.pool.Spec.Configuration.Name:
		err = v.buildOrReuse(ctx)
	}
	if err == nil {
		v.seen = now
		v.forgetRebuild()
	}
	return err
}

// buildName changes when the MCO's does, but is not the MCO's, whose hash no
// other program can rely on.
func (v *view) buildName() string {
	inputs, _ := json.Marshal(v.config.Spec) // plain data, which always marshals
	sum := sha256.Sum256(append(inputs, v.pool.Spec.Configuration.Name...))
	return fmt.Sprintf("%s-%x", v.config.Name, sum[:8])
}

func (v *view) rebuild(ctx context.Context, current string) error {
	err := v.deleteBuilds(ctx, func(b *mcfgv1.MachineOSBuild) bool { return b.Name == current || b.Name == v.buildName() })
	if err != nil {
		return err
	}
	return v.buildOrReuse(ctx)
}

func (v *view) buildOrReuse(ctx context.Context) error {
	if build := v.all[v.buildName()]; build != nil {
		if is(build, mcfgv1.MachineOSBuildFailed) || is(build, mcfgv1.MachineOSBuildInterrupted) {
			return nil
		}
		if err := v.stopOthers(ctx, build); err != nil {
			return err
		}
		return v.point(ctx, build)
	}
	wanted, err := v.specOf(ctx, v.pool.Spec.Configuration.Name)
	if err != nil {
		return err
	}
	rolled, err := v.specOf(ctx, v.pool.Status.Configuration.Name)
	if err != nil {
		return err
	}
	build, err := v.createBuild(ctx, nil)
	if err != nil {
		return err
	}
	// The MCO takes any new build for part of a files-only rollout, whatever the spec says.
	filesOnly := v.pool.Spec.Configuration.Name != v.pool.Status.Configuration.Name &&
		wanted.OSImageURL == rolled.OSImageURL && slices.Equal(wanted.KernelArguments, rolled.KernelArguments)
	if previous := v.config.Status.CurrentImagePullSpec; filesOnly && previous != "" {
		return v.succeed(ctx, build, previous)
	}
	return v.start(ctx, build, wanted.OSImageURL)
}

func (v *view) seed(ctx context.Context) error {
	build, err := v.createBuild(ctx, map[string]string{PreBuiltImage: "true"})
	if err != nil {
		return err
	}
	build.Status.BuildStart = new(metav1.Now())
	return v.succeed(ctx, build, mcfgv1.ImageDigestFormat(v.config.Annotations[PreBuiltImage]))
}

func (v *view) createBuild(ctx context.Context, extraLabels map[string]string) (*mcfgv1.MachineOSBuild, error) {
	name, rendered := v.buildName(), v.pool.Spec.Configuration.Name
	build := &mcfgv1.MachineOSBuild{
		ObjectMeta: metav1.ObjectMeta{
			Name:            name,
			Labels:          map[string]string{poolLabel: v.pool.Name, configLabel: v.config.Name, prefix + "rendered-machine-config": rendered},
			Annotations:     map[string]string{prefix + "rendered-image-push-secret": v.config.Spec.RenderedImagePushSecret.Name},
			OwnerReferences: ownedBy(v.config, "MachineOSConfig"),
		},
		Spec: mcfgv1.MachineOSBuildSpec{
			MachineConfig:         mcfgv1.MachineConfigReference{Name: rendered},
			MachineOSConfig:       mcfgv1.MachineOSConfigReference{Name: v.config.Name},
			RenderedImagePushSpec: mcfgv1.ImageTagFormat(repository(v.config.Spec.RenderedImagePushSpec) + ":" + name),
		},
	}
	maps.Copy(build.Labels, extraLabels)
	v.progress++
	return build, v.client.Create(ctx, build)
}

func ownedBy(owner metav1.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, mcfgv1.GroupVersion.WithKind(kind))}
}

func repository(tag mcfgv1.ImageTagFormat) string {
	return string(tag[:strings.LastIndex(string(tag), ":")])
}

func (v *view) start(ctx context.Context, build *mcfgv1.MachineOSBuild, base string) error {
	if err := v.stopOthers(ctx, build); err != nil {
		return err
	}
	request := Request{Build: build.Name, Pool: v.pool.Name, Base: base, Tag: string(build.Spec.RenderedImagePushSpec)}
	for _, file := range v.config.Spec.Containerfile {
		if file.ContainerfileArch == mcfgv1.NoArch {
			request.Content = file.Content
		}
	}
	request.Containerfile = buildah.Template(base, request.Content)
	if v.Reject != nil && v.Reject(request.Content) {
		// There is no Job or ConfigMap, and the MachineOSConfig never names this build.
		return v.setState(ctx, build, mcfgv1.MachineOSBuildFailed)
	}
	if err := v.createJob(ctx, build, request); err != nil {
		return err
	}
	v.running[build.Name] = request
	v.builds++
	build.Status.BuildStart = new(metav1.Now())
	build.Status.Builder = &mcfgv1.MachineOSBuilderReference{
		ImageBuilderType: mcfgv1.JobBuilder,
		Job:              &mcfgv1.ObjectReference{Group: "batch", Resource: "jobs", Namespace: Namespace, Name: request.job()},
	}
	if err := v.setState(ctx, build, mcfgv1.MachineOSBuilding); err != nil {
		return err
	}
	return v.point(ctx, build)
}

func (v *view) finish(ctx context.Context) error {
	return v.eachRunning(func(build *mcfgv1.MachineOSBuild, request Request) error {
		result, err := v.builder.result(ctx, v.client, request)
		if err != nil || result == nil {
			return err
		}
		if result.digest == "" {
			return v.setState(ctx, build, mcfgv1.MachineOSBuildFailed)
		}
		image := repository(build.Spec.RenderedImagePushSpec) + "@" + result.digest
		v.contents[image] = request.Content
		return v.succeed(ctx, build, mcfgv1.ImageDigestFormat(image))
	})
}

func (v *view) interrupt(ctx context.Context) error {
	return v.eachRunning(func(build *mcfgv1.MachineOSBuild, _ Request) error {
		if err := v.deleteJob(ctx, build.Name); err != nil {
			return err
		}
		return v.setState(ctx, build, mcfgv1.MachineOSBuildInterrupted)
	})
}

func (v *view) eachRunning(do func(*mcfgv1.MachineOSBuild, Request) error) error {
	for _, name := range slices.Sorted(maps.Keys(v.running)) {
		if build := v.all[name]; v.config != nil && is(build, mcfgv1.MachineOSBuilding) {
			if err := do(build, v.running[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *view) succeed(ctx context.Context, build *mcfgv1.MachineOSBuild, image mcfgv1.ImageDigestFormat) error {
	build.Status.DigestedImagePushSpec = image
	if err := v.setState(ctx, build, mcfgv1.MachineOSBuildSucceeded); err != nil {
		return err
	}
	if err := v.deleteInputs(ctx, build.Name); err != nil {
		return err
	}
	return v.point(ctx, build)
}

func (v *view) setState(ctx context.Context, build *mcfgv1.MachineOSBuild, state mcfgv1.BuildProgress) error {
	for _, kind := range []mcfgv1.BuildProgress{
		mcfgv1.MachineOSBuildPrepared, mcfgv1.MachineOSBuilding, mcfgv1.MachineOSBuildFailed,
		mcfgv1.MachineOSBuildInterrupted, mcfgv1.MachineOSBuildSucceeded,
	} {
		condition := metav1.Condition{Type: string(kind), Status: metav1.ConditionFalse, Reason: string(kind)}
		if kind == state {
			condition.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&build.Status.Conditions, condition)
	}
	if state != mcfgv1.MachineOSBuilding {
		delete(v.running, build.Name)
		if start := build.Status.BuildStart; start != nil {
			// The schema wants a later second.
			build.Status.BuildEnd = new(metav1.NewTime(start.Add(max(time.Since(start.Time), time.Second))))
		}
	}
	v.progress++
	return v.client.Status().Update(ctx, build)
}

// point makes a build the MachineOSConfig's current one. Like the MCO, it claims
// today's generation, whichever spec the build is of.
func (v *view) point(ctx context.Context, build *mcfgv1.MachineOSBuild) error {
	if v.config.Annotations[CurrentBuild] != build.Name || metav1.HasAnnotation(v.config.ObjectMeta, Rebuild) {
		if err := v.annotate(ctx, map[string]*string{CurrentBuild: &build.Name, Rebuild: nil}); err != nil {
			return err
		}
	}
	before := v.config.DeepCopy()
	v.config.Status.ObservedGeneration = v.config.Generation
	if image := build.Status.DigestedImagePushSpec; image != "" {
		v.config.Status.CurrentImagePullSpec = image
		v.config.Status.MachineOSBuild = &mcfgv1.ObjectReference{Group: mcfgv1.GroupName, Resource: "machineosbuilds", Name: build.Name}
	}
	if equality.Semantic.DeepEqual(before.Status, v.config.Status) {
		return nil
	}
	return v.client.Status().Patch(ctx, v.config, client.MergeFrom(before))
}

// annotate sets annotations on the MachineOSConfig, and removes the nil ones.
func (v *view) annotate(ctx context.Context, changes map[string]*string) error {
	before := v.config.DeepCopy()
	for key, value := range changes {
		if value == nil {
			delete(v.config.Annotations, key)
		} else {
			metav1.SetMetaDataAnnotation(&v.config.ObjectMeta, key, *value)
		}
	}
	v.forgetRebuild()
	return v.client.Patch(ctx, v.config, client.MergeFrom(before))
}

// forgetRebuild lets the next request count as new, once this one is cleared.
func (v *view) forgetRebuild() {
	if v.seen != nil && !metav1.HasAnnotation(v.config.ObjectMeta, Rebuild) {
		delete(v.seen.Annotations, Rebuild)
	}
}

// stopOthers deletes every other build that has not succeeded, and so its log.
func (v *view) stopOthers(ctx context.Context, build *mcfgv1.MachineOSBuild) error {
	return v.deleteBuilds(ctx, func(b *mcfgv1.MachineOSBuild) bool {
		return b.Name != build.Name && !is(b, mcfgv1.MachineOSBuildSucceeded)
	})
}

func (v *view) deleteBuilds(ctx context.Context, doomed func(*mcfgv1.MachineOSBuild) bool) error {
	for name, build := range v.all {
		if !doomed(build) {
			continue
		}
		if err := v.deleteInputs(ctx, name); err != nil {
			return err
		}
		if err := v.client.Delete(ctx, build); client.IgnoreNotFound(err) != nil {
			return err
		}
		delete(v.all, name)
		delete(v.running, name)
		v.progress++
	}
	return nil
}
