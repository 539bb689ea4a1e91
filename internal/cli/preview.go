package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/laminate-operator/laminate/api/v1alpha1"
	"github.com/laminate-operator/laminate/internal/decide"
	"github.com/laminate-operator/laminate/internal/manifests"
	"github.com/laminate-operator/laminate/internal/mosc"
	"github.com/laminate-operator/laminate/internal/observe"
	"github.com/laminate-operator/laminate/internal/parse"
	"github.com/laminate-operator/laminate/internal/plan"
	"github.com/laminate-operator/laminate/internal/revision"
)

// previewer runs the controller's own planning on the cluster, with the files laid over it.
type previewer struct {
	*files
	api    *cluster
	merged bool
	// reached has the snippets that some stack selects.
	reached sets.Set[string]
}

func (p *previewer) preview(ctx context.Context, only []string) (*diffReport, error) {
	names, namespace, err := p.stackNames(ctx)
	if err != nil {
		return nil, err
	}
	if len(only) > 0 && !slices.Contains(names, only[0]) {
		_, err := p.api.stack(ctx, only[0])
		return nil, cmp.Or(err, errors.New("the stack has just appeared; run this again"))
	} else if len(only) > 0 {
		names = only
	}
	p.reached = sets.New[string]()
	result := &diffReport{Stacks: []stackDiff{}, Reboots: []string{}}
	reader := observe.Reader{Cached: p.api, Live: p.api, Namespace: namespace}
	for _, name := range names {
		snapshot, err := reader.Snapshot(ctx, name)
		if err != nil {
			return nil, err
		}
		diff, err := p.stack(ctx, name, snapshot)
		if err != nil {
			return nil, err
		}
		if result.Stacks = append(result.Stacks, diff); diff.Changed && diff.Pool != "" {
			result.Reboots = append(result.Reboots, diff.Pool)
		}
	}
	for _, snippet := range p.snippets {
		if !p.reached.Has(snippet.Name) && len(only) == 0 {
			p.addf(severityWarning, p.origins[snippet.Name].Place, "%s would reach no stack; label it %s with the role of a pool that has a MachineOSConfig",
				snippet.Name, v1alpha1.RoleLabel)
		}
	}
	return result, nil
}

// stackNames lists the stacks, and the MachineOSConfigs that could get one. It
// also finds the namespace that has their history.
func (p *previewer) stackNames(ctx context.Context) (names []string, namespace string, err error) {
	var stacks v1alpha1.ContainerfileStackList
	var configs mcfgv1.MachineOSConfigList
	if err := p.api.List(ctx, &stacks); err != nil {
		return nil, "", err
	}
	if err := p.api.List(ctx, &configs); err != nil && !meta.IsNoMatchError(err) {
		return nil, "", err
	}
	for _, stack := range stacks.Items {
		names, namespace = append(names, stack.Name), cmp.Or(namespace, stack.Status.HistoryNamespace)
	}
	for _, config := range configs.Items {
		names = append(names, config.Name)
	}
	for _, t := range p.targets() {
		if t.name != "" {
			names = append(names, t.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cmp.Or(namespace, manifests.DefaultNamespace), nil
}

func (p *previewer) stack(ctx context.Context, name string, s *decide.Snapshot) (stackDiff, error) {
	diff := stackDiff{Name: name}
	was := s.Config
	if err := p.overlay(ctx, name, s); err != nil {
		return diff, err
	}
	external := s.Stack != nil && s.Stack.Spec.Target == v1alpha1.TargetExternal
	if s.Config != nil && !external {
		diff.Pool = s.Config.Spec.MachineConfigPool.Name
		// The apply itself starts a build, whatever Laminate does next.
		if diff.Changed = was == nil || !equality.Semantic.DeepEqual(was.Spec, s.Config.Spec); diff.Changed {
			diff.Notes = append(diff.Notes, "The MachineOSConfig's own spec changes.")
		}
		if s.Pool != nil {
			diff.Nodes = s.Pool.Status.MachineCount
		}
	}
	if s.Stack == nil {
		var err error
		if s.Stack, err = p.defaultStack(ctx, name, s); s.Stack == nil {
			return diff, err
		}
	}
	outlook, blocked := decide.Preview(s)
	if blocked != nil {
		diff.Notes = append(diff.Notes, "Laminate can write nothing: "+blocked.Error())
	} else {
		p.describe(&diff, s.Stack, outlook)
	}
	return diff, nil
}

func (p *previewer) describe(diff *stackDiff, stack *v1alpha1.ContainerfileStack, outlook *decide.Outlook) {
	wanted := outlook.Plan.Inputs
	applied := ptr.Deref(outlook.Applied, plan.Inputs{Inline: wanted.Inline})
	diff.Changed = diff.Changed || outlook.Changed
	diff.AppliedRevision, diff.Revision = stack.Status.AppliedRevision, stack.Status.AppliedRevision
	if outlook.Changed {
		diff.Revision = revision.Name(wanted)
		diff.NeedsApproval = diff.Revision != stack.Spec.ApprovedRevision &&
			(stack.Spec.Approval == v1alpha1.ApprovalManual || awaitsApproval(stack.Status))
	}
	diff.Changes, diff.Diff = compare(applied, wanted), sourceDiff(applied, wanted)
	// Without the applied inputs, only the content shows what would be removed.
	if p.merged || outlook.Applied == nil && mosc.IsGenerated(&outlook.Before) {
		diff.Diff = unified(stack.Name, outlook.Before, outlook.After)
	}
	for _, name := range slices.Sorted(maps.Keys(outlook.Plan.Held)) {
		why := outlook.Plan.Held[name].Why
		if _, given := p.origins[name]; given {
			p.diagnostics(severityError, why)
		}
		p.reached.Insert(name)
		diff.Notes = append(diff.Notes, "Held: "+why.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(outlook.Plan.Retained)) {
		diff.Notes = append(diff.Notes, fmt.Sprintf("%s stays, as %s requires it.", name, outlook.Plan.Retained[name]))
	}
	for _, snippet := range wanted.Snippets {
		p.reached.Insert(snippet.Name)
	}
	p.diagnostics(severityWarning, outlook.Plan.Warnings)
}

// overlay changes the snapshot as applying the files would change the cluster.
func (p *previewer) overlay(ctx context.Context, name string, s *decide.Snapshot) error {
	snippets := plan.ByName(s.Snippets)
	for _, object := range p.Snippets {
		given := plan.FromObject(object)
		if live := snippets[given.Name]; live != nil {
			given.Retry = cmp.Or(given.Retry, live.Retry)
		}
		snippets[given.Name] = given
	}
	s.Snippets = slices.Collect(maps.Values(snippets))

	if given := named(p.Stacks, name); given != nil {
		s.Stack = cmp.Or(s.Stack, given).DeepCopy()
		s.Stack.Spec = given.Spec
	}
	delete(p.origins, parse.InlineName)
	if given := named(p.Configs, name); given != nil {
		was := s.Config
		s.Config = cmp.Or(was, given).DeepCopy()
		s.Config.Spec, p.origins[parse.InlineName] = *given.Spec.DeepCopy(), p.Origin(given)
		for key, value := range given.Annotations {
			metav1.SetMetaDataAnnotation(&s.Config.ObjectMeta, key, value)
		}
		if was != nil && s.Stack != nil {
			mosc.Admit(was, s.Config)
		}
	}
	return p.overlayPool(ctx, name, s)
}

func (p *previewer) overlayPool(ctx context.Context, name string, s *decide.Snapshot) error {
	if s.Config != nil {
		name = s.Config.Spec.MachineConfigPool.Name
	}
	if s.Pool == nil && !s.NoMCO {
		var pool mcfgv1.MachineConfigPool
		if err := p.api.Get(ctx, client.ObjectKey{Name: name}, &pool); err == nil {
			s.Pool = &pool
		} else if !apierrors.IsNotFound(err) {
			return err
		}
	}
	if given := named(p.Pools, name); given != nil {
		s.Pool = cmp.Or(s.Pool, given).DeepCopy()
		s.Pool.Spec.MachineConfigSelector = given.Spec.MachineConfigSelector
	}
	return nil
}

// defaultStack returns the stack that Laminate would make for a MachineOSConfig, or nil.
func (p *previewer) defaultStack(ctx context.Context, name string, s *decide.Snapshot) (*v1alpha1.ContainerfileStack, error) {
	selector, _ := plan.NewSelector(v1alpha1.SnippetSelection{}, s.Pool) // with no usable pool there is no stack
	if selector == nil || len(selector.Select(s.Snippets).Snippets) == 0 {
		return nil, nil
	}
	var addon v1alpha1.Laminate
	if err := p.api.Get(ctx, client.ObjectKey{Name: v1alpha1.LaminateName}, &addon); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	if addon.Spec.DefaultStack.Creation == v1alpha1.StackCreationDisabled {
		return nil, nil
	}
	stack := &v1alpha1.ContainerfileStack{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if stack.Spec.Approval = addon.Spec.DefaultStack.Approval; mosc.IsGenerated(mosc.Content(s.Config)) {
		stack.Spec.Approval = v1alpha1.ApprovalManual
	}
	return stack, nil
}
