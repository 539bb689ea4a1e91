// +kubebuilder:object:generate=true
// +groupName=security.example.com
// +versionName=v1alpha1

package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func addToScheme(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "security.example.com", Version: "v1alpha1"}
	scheme.AddKnownTypes(version, &USBGuard{}, &USBGuardList{})
	metav1.AddToGroupVersion(scheme, version)
}

// USBGuard runs the USBGuard daemon on the nodes of one role. It is cluster-scoped, because a
// namespaced object cannot own a snippet.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 50",message="the name may have at most 50 characters"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
type USBGuard struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what the nodes should run.
	// +required
	Spec USBGuardSpec `json:"spec"`

	// status says whether they do.
	// +optional
	Status USBGuardStatus `json:"status,omitzero"`
}

// USBGuardSpec offers choices and never instructions: whoever may write it borrows the
// operator's right to change the nodes.
type USBGuardSpec struct {
	// role picks the pools, as the role label of a MachineConfig does.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Role string `json:"role"`

	// policy is what happens to a USB device that no rule matches.
	// +required
	// +kubebuilder:validation:Enum=allow;block
	Policy string `json:"policy"`
}

// USBGuardStatus is what the operator has seen.
type USBGuardStatus struct {
	// conditions has Ready: the nodes run this generation.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// USBGuardList is a list of USBGuards.
//
// +kubebuilder:object:root=true
type USBGuardList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []USBGuard `json:"items"`
}
