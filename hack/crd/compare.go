package main

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// compare lists the changes that could break a stored object or a client. It
// knows the safe changes, such as a new optional field or a wider limit, and
// reports every other.
func compare(released, current []crd) []string {
	var breaks report
	for _, was := range released {
		i := slices.IndexFunc(current, func(c crd) bool { return c.Name == was.Name })
		if i < 0 {
			breaks.add(was.Name, "the CRD was removed")
			continue
		}
		breaks.definition(was.Spec, current[i].Spec)
	}
	return breaks
}

type report []string

func (r *report) add(place, format string, args ...any) {
	*r = append(*r, place+": "+fmt.Sprintf(format, args...))
}

func (r *report) definition(was, now apiextensionsv1.CustomResourceDefinitionSpec) {
	kind := was.Names.Kind
	if was.Scope != now.Scope {
		r.add(kind, "the scope changed to %s", now.Scope)
	}
	for _, name := range missing(names(was.Names), names(now.Names)) {
		r.add(kind, "the name %s was removed", name)
	}
	for _, version := range was.Versions {
		place := kind + "/" + version.Name
		i := slices.IndexFunc(now.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Name == version.Name && (v.Served || !version.Served)
		})
		if i < 0 {
			r.add(place, "the version is no longer served")
			continue
		}
		if !reflect.DeepEqual(version.Subresources, now.Versions[i].Subresources) {
			r.add(place, "the subresources changed")
		}
		for _, field := range missing(version.SelectableFields, now.Versions[i].SelectableFields) {
			r.add(place+field.JSONPath, "the field is no longer selectable")
		}
		r.schema(place, *version.Schema.OpenAPIV3Schema, *now.Versions[i].Schema.OpenAPIV3Schema)
	}
}

func names(n apiextensionsv1.CustomResourceDefinitionNames) []string {
	return slices.Concat([]string{n.Kind, n.ListKind, n.Singular}, n.ShortNames, n.Categories)
}

func (r *report) schema(place string, was, now schema) {
	r.constraints(place, was, now)

	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		if field, ok := now.Properties[name]; ok {
			r.schema(place+"."+name, was.Properties[name], field)
		} else {
			r.add(place+"."+name, "the field was removed")
		}
	}
	for _, name := range missing(now.Required, was.Required) {
		if now.Properties[name].Default == nil {
			r.add(place+"."+name, "the field became required")
		}
	}
	switch wasElement, nowElement := element(was), element(now); {
	case wasElement != nil && nowElement != nil:
		r.schema(place+"[]", *wasElement, *nowElement)
	case wasElement != nowElement:
		r.add(place, "the type of its elements changed")
	}

	wasRest, nowRest := reflect.ValueOf(was), reflect.ValueOf(now)
	for field := range wasRest.Type().Fields() {
		if !slices.Contains(judged, field.Name) &&
			!reflect.DeepEqual(wasRest.Field(field.Index[0]).Interface(), nowRest.Field(field.Index[0]).Interface()) {
			keyword, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			r.add(place, "%s changed", keyword)
		}
	}
}

// judged are the keywords that may change in some way. Any other must stay as it is.
var judged = []string{
	"Description", "Title", "Example", "ExternalDocs",
	"Properties", "Required", "Items", "AdditionalProperties",
	"Maximum", "MaxLength", "MaxItems", "MaxProperties",
	"Minimum", "MinLength", "MinItems", "MinProperties",
	"Enum", "Pattern", "XValidations",
}

func (r *report) constraints(place string, was, now schema) {
	for _, limit := range []struct {
		keyword string
		tighter bool
	}{
		{"maximum", tighter(was.Maximum, now.Maximum, -1)},
		{"maxLength", tighter(was.MaxLength, now.MaxLength, -1)},
		{"maxItems", tighter(was.MaxItems, now.MaxItems, -1)},
		{"maxProperties", tighter(was.MaxProperties, now.MaxProperties, -1)},
		{"minimum", tighter(was.Minimum, now.Minimum, +1)},
		{"minLength", tighter(was.MinLength, now.MinLength, +1)},
		{"minItems", tighter(was.MinItems, now.MinItems, +1)},
		{"minProperties", tighter(was.MinProperties, now.MinProperties, +1)},
		{"pattern", now.Pattern != "" && now.Pattern != was.Pattern},
		{"enum", len(now.Enum) > 0 && (len(was.Enum) == 0 || len(missing(enum(was), enum(now))) > 0)},
	} {
		if limit.tighter {
			r.add(place, "%s may refuse a value that it accepted", limit.keyword)
		}
	}
	for _, rule := range missing(rules(now), rules(was)) {
		r.add(place, "the rule %q is new", rule)
	}
}

// tighter tells whether a bound is new, or moved inwards: down (-1) or up (+1).
func tighter[T cmp.Ordered](was, now *T, inwards int) bool {
	return now != nil && (was == nil || cmp.Compare(*now, *was) == inwards)
}

// missing returns the values that are wanted and absent.
func missing[T comparable](wanted, present []T) []T {
	return slices.DeleteFunc(slices.Clone(wanted), func(value T) bool { return slices.Contains(present, value) })
}

// element returns the schema of a list's items or a map's values, else nil.
func element(s schema) *schema {
	switch {
	case s.Items != nil:
		return s.Items.Schema
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema
	}
	return nil
}

func enum(s schema) (values []string) {
	for _, value := range s.Enum {
		values = append(values, string(value.Raw))
	}
	return values
}

func rules(s schema) (expressions []string) {
	for _, rule := range s.XValidations {
		expressions = append(expressions, rule.Rule)
	}
	return expressions
}
