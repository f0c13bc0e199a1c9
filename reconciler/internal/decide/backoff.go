package decide

import (
	"time"

	"github.com/holdfast-operator/holdfast/shared/api/v1beta1"
)

// What has failed is tried again after a delay that doubles.
const firstRetry, longestRetry = 10 * time.Second, 5 * time.Minute

// BackingOff reports whether something has failed too recently to be tried again.
func BackingOff(failed v1beta1.Failures, now time.Time) bool {
	return failed.Count > 0 && now.Before(failed.LastTime.Add(min(firstRetry<<min(failed.Count-1, 8), longestRetry)))
}

func (p *pass) backingOff(failed v1beta1.Failures) bool { return BackingOff(failed, p.Now) }

// OneMore counts a failure.
func OneMore(failed v1beta1.Failures, now time.Time, cause string) v1beta1.Failures {
	return v1beta1.Failures{Count: failed.Count + 1, LastTime: stamp(now), LastCause: cause}
}
