package adopt

import (
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
)

// A resource is what every kind of Azure resource has. In armnetwork's models any field can be nil,
// and here it is empty instead.
type resource struct {
	id, name, location string
	failed             bool
}

func resourceOf(id, name, location *string, state *armnetwork.ProvisioningState) resource {
	return resource{
		id: deref(id), name: deref(name), location: deref(location),
		failed: strings.EqualFold(string(deref(state)), string(armnetwork.ProvisioningStateFailed)),
	}
}

// deref returns the zero value for nil.
func deref[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func derefAll[T any](pointers []*T) []T {
	values := make([]T, len(pointers))
	for i, pointer := range pointers {
		values[i] = deref(pointer)
	}
	return values
}

func lower[T ~string](enum *T) string { return strings.ToLower(string(deref(enum))) }

// sortedByName returns each of the resources once, in the order of their names.
func sortedByName[T any](pointers []*T, name func(T) *string) []T {
	resources := derefAll(pointers)
	slices.SortFunc(resources, func(a, b T) int { return strings.Compare(deref(name(a)), deref(name(b))) })
	return slices.CompactFunc(resources, func(a, b T) bool { return deref(name(a)) == deref(name(b)) })
}
