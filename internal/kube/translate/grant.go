package translate

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// GrantKey is the annotation in which a Binding records what was decided about its pod:
//
//	v=1,uid=5c1f…,app=etl,queue=root.a,user=ann@example.com,began=1767225600000000,driver
//
// It is a stored format, which docs/compatibility.md describes. Texts are escaped
// as in a URL's path, and what is empty, zero or false is left out. A later version
// may add fields and must keep the meaning of these, so that any release reads any record.
const GrantKey = "allot.dev/grant"

const grantVersion = "1"

// BindingAnnotations returns what a member's Binding adds to its pod.
func BindingAnnotations(member *decision.Member) map[string]string {
	return map[string]string{GrantKey: writeGrant(member.Pod.UID, member.Grant())}
}

func writeGrant(uid string, grant ledger.Grant) string {
	const usualLength = 256
	record := make([]byte, 0, usualLength)
	record = append(record, "v="+grantVersion...)
	record = appendText(record, ",uid=", uid)
	record = appendText(record, ",app=", grant.Application)
	record = appendText(record, ",queue=", grant.Queue)
	record = appendText(record, ",user=", grant.User)
	record = appendText(record, ",group=", grant.Group)
	if grant.Began != 0 {
		record = strconv.AppendInt(append(record, ",began="...), grant.Began, 10)
	}
	if grant.MaxRuntime != 0 {
		record = append(append(record, ",maxruntime="...), grant.MaxRuntime.String()...)
	}
	record = appendText(record, ",lender=", grant.Lender)
	if grant.Unevictable {
		record = append(record, ",unevictable"...)
	}
	if grant.Driver {
		record = append(record, ",driver"...)
	}
	if grant.InGang {
		record = append(record, ",gang"...)
	}
	if grant.GangMinimum != 0 {
		record = strconv.AppendInt(append(record, ",minimum="...), int64(grant.GangMinimum), 10)
	}
	return string(record)
}

func appendText(record []byte, prefix, text string) []byte {
	if text == "" {
		return record
	}
	return append(append(record, prefix...), url.PathEscape(text)...)
}

// latestBegan is in the year 4253, and far from where a sum of times overflows.
const latestBegan = 1 << 56

// grantOf returns the record of a bound pod. It returns nil if there is none, if it
// cannot be read, or if it is another pod's, as in a pod that was made from a copy.
// The texts share the annotation's memory.
func grantOf(pod *v1.Pod) *ledger.Grant {
	record := pod.Annotations[GrantKey]
	if pod.Spec.NodeName == "" || record == "" {
		return nil
	}
	var read grantRecord
	for field := range strings.SplitSeq(record, ",") {
		name, value, _ := strings.Cut(field, "=")
		if read.set(name, value) != nil {
			return nil
		}
	}
	if read.uid != string(pod.UID) || !read.isSound() {
		return nil
	}
	return new(read.Grant)
}

type grantRecord struct {
	ledger.Grant
	version int
	uid     string
}

// set takes in one field, and passes over one that it does not know.
func (r *grantRecord) set(name, value string) (err error) {
	switch name {
	case "v":
		r.version, err = strconv.Atoi(value)
	case "uid":
		r.uid, err = url.PathUnescape(value)
	case "app":
		r.Application, err = url.PathUnescape(value)
	case "queue":
		r.Queue, err = url.PathUnescape(value)
	case "user":
		r.User, err = url.PathUnescape(value)
	case "group":
		r.Group, err = url.PathUnescape(value)
	case "began":
		r.Began, err = strconv.ParseInt(value, 10, 64)
	case "maxruntime":
		r.MaxRuntime, err = time.ParseDuration(value)
	case "lender":
		r.Lender, err = url.PathUnescape(value)
	case "unevictable":
		r.Unevictable = true
	case "driver":
		r.Driver = true
	case "gang":
		r.InGang = true
	case "minimum":
		r.GangMinimum, err = strconv.Atoi(value)
	}
	return err
}

func (r *grantRecord) isSound() bool {
	named := r.Application != "" && r.Queue != "" && r.User != ""
	// A deadline and a grace period may each be the longest.
	timely := r.Began >= 0 && r.Began <= latestBegan && r.MaxRuntime >= 0 && r.MaxRuntime <= 2*longest
	return r.version >= 1 && named && timely
}
