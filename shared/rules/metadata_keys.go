package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/plan"
)

// metadataKey says where an annotation or label has an effect, and with which values.
type metadataKey struct {
	// place is empty for one that has no effect on a Flink resource.
	place string
	// kinds is nil for all four.
	kinds []string
	// check is given the value without surrounding space. It is nil if any will do.
	check func(obj v1beta1.Object, value string) metadataFault
	// internal reports that Holdfast writes it, and users do not.
	internal bool
}

var (
	clusterKinds = []string{v1beta1.KindFlinkDeployment}
	jobKinds     = []string{v1beta1.KindFlinkDeployment, v1beta1.KindFlinkSessionJob}
	runningKinds = []string{
		v1beta1.KindFlinkDeployment, v1beta1.KindFlinkSessionJob, v1beta1.KindFlinkBlueGreenDeployment,
	}

	onSides   = metadataKey{place: inAnnotations, check: checkSide, internal: true}
	onCluster = metadataKey{internal: true}
)

// metadataKeys has every name under holdfast.dev.
var metadataKeys = map[string]metadataKey{
	v1beta1.AnnotationAllow:              {place: inAnnotations, check: checkAllow},
	v1beta1.AnnotationRestoreFrom:        {place: inAnnotations, kinds: jobKinds, check: checkRestoreFrom},
	v1beta1.AnnotationRecover:            {place: inAnnotations, kinds: jobKinds, check: checkRecover, internal: true},
	v1beta1.AnnotationSkipLookup:         {place: inAnnotations, kinds: jobKinds, check: checkSkipLookup},
	v1beta1.AnnotationAbort:              {place: inAnnotations, kinds: runningKinds, check: checkAbort},
	v1beta1.AnnotationAssumeStopped:      {place: inAnnotations, kinds: clusterKinds, check: checkAssumeStopped},
	v1beta1.AnnotationPaused:             {place: inAnnotations, check: checkSwitch("pauses nothing")},
	v1beta1.AnnotationHandBack:           {place: inAnnotations, check: checkSwitch("hands nothing back")},
	v1beta1.AnnotationDeletionProtection: {place: inAnnotations, check: checkSwitch("protects nothing")},
	v1beta1.LabelAdopt:                   {place: inLabels, check: checkAdopt},

	v1beta1.LabelOwnerUID:       {place: inLabels, internal: true},
	v1beta1.AnnotationRole:      onSides,
	v1beta1.AnnotationSwitching: onSides,
	v1beta1.AnnotationWritten:   onSides,
	v1beta1.AnnotationOverrides: onSides,
	v1beta1.AnnotationApplied:   onSides,

	v1beta1.LabelHelper:         onCluster,
	v1beta1.LabelHAData:         onCluster,
	v1beta1.LabelLastStatus:     onCluster,
	v1beta1.AnnotationDeletedAt: onCluster,
	v1beta1.AnnotationRun:       onCluster,
	v1beta1.AnnotationGuarded:   onCluster,
	v1beta1.AnnotationReplicas:  onCluster,
}

func checkSide(obj v1beta1.Object, _ string) metadataFault {
	if role, _ := v1beta1.RoleOf(obj); role != "" {
		return metadataFault{}
	}
	return metadataFault{"is for Holdfast to set, on the sides of a FlinkBlueGreenDeployment", "Remove it"}
}

// checkSwitch is for an annotation that only "true" turns on.
func checkSwitch(otherwise string) func(v1beta1.Object, string) metadataFault {
	return func(_ v1beta1.Object, value string) metadataFault {
		if strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
			return metadataFault{}
		}
		return metadataFault{fmt.Sprintf("the value %.40q %s", value, otherwise), `Write "true" or "false"`}
	}
}

func checkAdopt(_ v1beta1.Object, value string) metadataFault {
	const advice = `Write "true" or "false"`
	switch {
	case value == "true", strings.EqualFold(value, "false"):
		return metadataFault{}
	case strings.EqualFold(value, "true"):
		reason := fmt.Sprintf(
			"Holdfast reads %q as true and a label selector does not, so both operators may take the resource", value)
		return metadataFault{reason, advice}
	default:
		return metadataFault{fmt.Sprintf("the value %q counts as false, so the resource is not adopted", value), advice}
	}
}

func checkRestoreFrom(_ v1beta1.Object, value string) metadataFault {
	switch from, err := plan.ParseRestoreFrom(value); {
	case err != nil:
		return metadataFault{reason: err.Error()}
	case from == "":
		return blankValue
	default:
		return metadataFault{}
	}
}

func checkRecover(obj v1beta1.Object, value string) metadataFault {
	if value == "" {
		return blankValue
	}
	switch recovery, err := plan.PendingRecovery(obj, v1beta1.Deployed{}); {
	case err != nil:
		return metadataFault{reason: err.Error()}
	case recovery.From == "" && obj.GetUID() != "":
		return metadataFault{"has no effect, because it was written for another resource", "Remove it"}
	default:
		return metadataFault{}
	}
}

func checkSkipLookup(obj v1beta1.Object, value string) metadataFault {
	// A manifest has no UID to compare with.
	if uid := string(obj.GetUID()); uid != "" && value == uid || uid == "" && uidPattern.MatchString(value) {
		return metadataFault{}
	}
	return metadataFault{
		"has no effect unless it is the resource's metadata.uid",
		"Use the command in the resource's status, or remove it",
	}
}

var blankValue = metadataFault{"has no effect without a value", "Give it one, or remove it"}

func checkAbort(_ v1beta1.Object, value string) metadataFault {
	if !slices.Contains([]string{"", "false", "no", "off"}, strings.ToLower(value)) {
		return metadataFault{}
	}
	return metadataFault{
		fmt.Sprintf("any new value gives up the change in progress, and so does %q", value),
		"Remove the annotation if no abort is meant",
	}
}

var uidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func checkAssumeStopped(obj v1beta1.Object, value string) metadataFault {
	pods := words(value)
	if len(pods) == 0 {
		return blankValue
	}
	if strings.EqualFold(value, "true") {
		return metadataFault{}
	}
	for _, pod := range pods {
		if !strings.HasPrefix(pod, obj.GetName()+"-") && !uidPattern.MatchString(pod) {
			return metadataFault{
				fmt.Sprintf("%.70q is no pod of this cluster, and has no effect", pod),
				`Give the pods' names, separated by commas, or only "true" for those that are terminating`,
			}
		}
	}
	return metadataFault{}
}

func checkAllow(_ v1beta1.Object, value string) metadataFault {
	const form = `Write "rule,rule your reason", with no space between the rules`
	if value == "" {
		return blankValue
	}
	if len(value) > MaxAllowLength {
		return metadataFault{"is too long to have an effect", fmt.Sprintf("Shorten it to %d bytes", MaxAllowLength)}
	}
	p := parseAllow(value)
	for _, name := range p.rules {
		switch id := ID(name); {
		case name == "":
		case !id.exists():
			return metadataFault{
				fmt.Sprintf("%.40q is no rule, so nothing is allowed by it", name), suggestRule(name, form),
			}
		case id.fixed():
			return metadataFault{
				name + " cannot be allowed, because what it refuses cannot be carried out", "Remove it",
			}
		case id == ManagedLabel, id == HADataInUse:
			return metadataFault{
				name + " has no effect on a Flink resource", "Annotate the object that is to be changed",
			}
		}
	}
	// The list ends at the first space, so a rule that comes right after it was taken for the reason.
	for _, word := range words(value) {
		if word == "and" || p.names(ID(word)) {
			continue
		}
		if id := ID(word); id.exists() && !id.fixed() {
			return metadataFault{
				word + " is not allowed by this: it comes after a space, and so is part of the reason", form,
			}
		}
		break
	}
	if list := strings.Fields(value)[0]; strings.HasSuffix(list, ",") && list != value {
		return metadataFault{"the rules end at the first space, so what follows the comma is read as the reason", form}
	}
	return metadataFault{}
}

func (id ID) exists() bool {
	return slices.ContainsFunc(Catalogue(), func(r Rule) bool { return r.ID == id })
}

func suggestRule(name, otherwise string) string {
	for _, rule := range Catalogue() {
		if nearMiss(strings.ToLower(name), string(rule.ID)) {
			return "You may mean " + string(rule.ID)
		}
	}
	return otherwise
}

// words splits a text at commas and spaces.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
