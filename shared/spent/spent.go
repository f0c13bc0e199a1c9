// Package spent remembers the values that may act only once: those of a few annotations, and of
// savepointRedeployNonce. Git can bring any of them back, at any time and in another spelling.
//
// A status keeps the latest values as they were written, and a digest of each earlier one.
package spent

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
	"github.com/holdfast-operator/holdfast/shared/flinkconf"
)

// MaxListed is how many values of one kind a status keeps as they were written.
const MaxListed = 32

// Values are the spent values of one annotation or field.
type Values[T any] struct {
	// name is part of each digest, so it must stay the same from release to release. So must meaning.
	name string
	// meaning is the same for all spellings of a value.
	meaning func(T) string
	// latest is the list in the status, newest first. It and withLatest take no pointer, since that
	// would move each caller's whole record to the heap.
	latest     func(v1beta1.Deployed) []T
	withLatest func(v1beta1.Deployed, []T) v1beta1.Deployed
}

// The values that a status keeps a list of.
var (
	Restores = Values[string]{
		name: "restore-from", meaning: restoreMeaning,
		latest:     func(d v1beta1.Deployed) []string { return d.SpentRestores },
		withLatest: func(d v1beta1.Deployed, l []string) v1beta1.Deployed { d.SpentRestores = l; return d },
	}
	Allows = Values[string]{
		name: "allow", meaning: allowMeaning,
		latest:     func(d v1beta1.Deployed) []string { return d.SpentAllows },
		withLatest: func(d v1beta1.Deployed, l []string) v1beta1.Deployed { d.SpentAllows = l; return d },
	}
	RedeployNonces = Values[int64]{
		name: "savepointRedeployNonce", meaning: func(nonce int64) string { return strconv.FormatInt(nonce, 10) },
		latest:     func(d v1beta1.Deployed) []int64 { return d.SpentRedeployNonces },
		withLatest: func(d v1beta1.Deployed, l []int64) v1beta1.Deployed { d.SpentRedeployNonces = l; return d },
	}
)

// Has reports whether a value is spent, in any spelling.
func (v Values[T]) Has(d v1beta1.Deployed, value T) bool {
	return slices.ContainsFunc(v.latest(d), v.sameAs(value)) || slices.Contains(d.SpentEarlier, v.Digest(value))
}

// Add spends a value, and makes it the latest. Like every change here, it replaces lists and does not edit them.
func (v Values[T]) Add(d *v1beta1.Deployed, value T) {
	v.Remove(d, value)
	latest := append([]T{value}, v.latest(*d)...)
	listed := min(len(latest), MaxListed)
	for _, earlier := range latest[listed:] {
		AddDigest(d, v.Digest(earlier))
	}
	*d = v.withLatest(*d, latest[:listed])
}

// Remove makes a value usable again.
func (v Values[T]) Remove(d *v1beta1.Deployed, value T) {
	digest := v.Digest(value)
	*d = v.withLatest(*d, without(v.latest(*d), v.sameAs(value)))
	d.SpentEarlier = without(d.SpentEarlier, func(other string) bool { return other == digest })
}

// Digest returns a short name for a value, which is the same for all its spellings.
func (v Values[T]) Digest(value T) string { return digest(v.name, v.meaning(value)) }

// AddDigest spends the value that has this digest.
func AddDigest(d *v1beta1.Deployed, digest string) {
	if !slices.Contains(d.SpentEarlier, digest) {
		d.SpentEarlier = append(slices.Clone(d.SpentEarlier), digest)
	}
}

func (v Values[T]) sameAs(value T) func(T) bool {
	meaning := v.meaning(value)
	return func(other T) bool { return v.meaning(other) == meaning }
}

func digest(name, meaning string) string {
	sum := sha256.Sum256([]byte(name + "\n" + meaning))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

// without returns nil rather than an empty list, as a status that is read back has it.
func without[T any](list []T, unwanted func(T) bool) []T {
	if !slices.ContainsFunc(list, unwanted) {
		return list
	}
	return append([]T(nil), slices.DeleteFunc(slices.Clone(list), unwanted)...)
}

func restoreMeaning(value string) string {
	if !strings.Contains(value, "/") {
		return strings.TrimSpace(value)
	}
	return "path " + flinkconf.Location(value)
}

// allowMeaning ignores case, spacing, the order of the rules and a final full stop.
func allowMeaning(value string) string {
	value = strings.Join(strings.Fields(strings.ToLower(value)), " ")
	value = strings.ReplaceAll(strings.ReplaceAll(value, " ,", ","), ", ", ",")
	rules, reason, _ := strings.Cut(strings.TrimRight(value, "./ "), " ")
	return namesMeaning(rules) + " " + reason
}

// namesMeaning ignores case, and the order of names that commas or spaces separate.
func namesMeaning(value string) string {
	names := strings.Fields(strings.ReplaceAll(strings.ToLower(value), ",", " "))
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ",")
}

// Digests returns those of all spent values, the latest first.
func Digests(d v1beta1.Deployed) []string {
	all := slices.Concat(Restores.digests(d), Allows.digests(d), RedeployNonces.digests(d))
	for _, signal := range []Signal{Abort, AssumeStopped} {
		if seen := signal.seen(d); seen != "" {
			all = append(all, signal.digest(seen))
		}
	}
	for _, earlier := range slices.Backward(d.SpentEarlier) {
		all = append(all, earlier)
	}
	return all
}

func (v Values[T]) digests(d v1beta1.Deployed) (all []string) {
	for _, value := range v.latest(d) {
		all = append(all, v.Digest(value))
	}
	return all
}
