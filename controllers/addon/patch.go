package addon

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kubebuilder-declarative-pattern/pkg/patterns/declarative"
	"sigs.k8s.io/kubebuilder-declarative-pattern/pkg/patterns/declarative/pkg/manifest"
)

var errInvalidPatch = errors.New("invalid patch")

// patch applies spec.patches. The pattern alone would skip one that matches nothing, and say nothing.
func (r *reconciler) patch(ctx context.Context, object declarative.DeclarativeObject, objects *manifest.Objects) error {
	for i, raw := range object.(*subject).Spec.Patches {
		if err := applyPatch(ctx, raw.Raw, objects); err != nil {
			return fmt.Errorf("%w at spec.patches[%d]: %w", errInvalidPatch, i, err)
		}
	}
	return nil
}

func applyPatch(ctx context.Context, raw []byte, objects *manifest.Objects) error {
	patch := &unstructured.Unstructured{}
	if err := patch.UnmarshalJSON(raw); err != nil || patch.GetAPIVersion() == "" || patch.GetName() == "" {
		return errors.New("it names no object; set apiVersion, kind and metadata.name")
	}
	if patch.GetKind() == crdKind {
		return errors.New("a CRD cannot be patched, as that could lose stored snippets; remove the patch")
	}
	if _, found := patch.Object["$patch"]; found {
		return errors.New("a patch cannot remove or replace a whole object; remove its $patch")
	}
	target, err := findTarget(patch, objects)
	if err != nil {
		return err
	}
	patch.SetNamespace(target.GetNamespace())
	// The pattern logs every object for each patch, and prints its error with the wrong verb.
	if err := objects.Patch(logr.NewContext(ctx, logr.Discard()), []*unstructured.Unstructured{patch}); err != nil {
		return errors.New(strings.NewReplacer("&{%!e(string=", "", ")}", "").Replace(err.Error()))
	}
	return nil
}

func findTarget(patch *unstructured.Unstructured, objects *manifest.Objects) (*manifest.Object, error) {
	var ofKind, all []string
	for _, object := range objects.Items {
		all = append(all, describe(object.UnstructuredObject()))
		if object.Kind != patch.GetKind() {
			continue
		}
		if object.GroupVersionKind() == patch.GroupVersionKind() && object.GetName() == patch.GetName() &&
			(patch.GetNamespace() == "" || patch.GetNamespace() == object.GetNamespace()) {
			return object, nil
		}
		ofKind = append(ofKind, identify(object.UnstructuredObject()))
	}
	if len(ofKind) == 0 {
		ofKind = all
	}
	return nil, fmt.Errorf("%s matches nothing; the package has %s", identify(patch), strings.Join(ofKind, ", "))
}

func identify(object *unstructured.Unstructured) string {
	return object.GetAPIVersion() + " " + object.GetKind() + " " + path.Join(object.GetNamespace(), object.GetName())
}
