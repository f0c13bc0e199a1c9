package history

import (
	"cmp"
	"slices"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// Resources of two kinds may have one name, so each kind has a history of its own. A FlinkDeployment has no suffix,
// and never has a dot in its name.
const sessionJobSuffix, blueGreenSuffix = ".sessionjob", ".bluegreen"

// JobName returns the name by which the user knows a resource's job. For a side, it is the parent's.
func JobName(resource v1beta1.Object) string {
	_, parent := v1beta1.RoleOf(resource)
	return cmp.Or(parent, resource.GetName())
}

// NameOf returns the name of a resource's history. The sides of a blue/green deployment share one.
func NameOf(resource v1beta1.Object) string {
	switch name := JobName(resource); {
	case v1beta1.KindOf(resource) == v1beta1.KindFlinkSessionJob:
		return name + sessionJobSuffix
	case name != resource.GetName():
		return name + blueGreenSuffix
	default:
		return name
	}
}

// OtherKinds returns the names that a resource's history would have if it were of another kind.
func OtherKinds(resource v1beta1.Object) []string {
	name, own := JobName(resource), NameOf(resource)
	all := []string{name, name + sessionJobSuffix, name + blueGreenSuffix}
	return slices.DeleteFunc(all, func(other string) bool { return other == own })
}

// OfSides returns the names under which the plugin records the runs of a side and of its sibling, active or not.
func OfSides(resource v1beta1.Object) []string {
	if _, parent := v1beta1.RoleOf(resource); parent != "" {
		return []string{parent + "-" + v1beta1.Blue.Lower(), parent + "-" + v1beta1.Green.Lower()}
	}
	return nil
}
