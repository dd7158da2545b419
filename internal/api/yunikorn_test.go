package api

import (
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/api/yunikorn"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

// shapes are YuniKorn's objects, as name:type. A field with ! is always there, one with ? need not be
// in these tests, and any other must appear somewhere. A type is s, i, f, b, an object, []type or {}type.
var shapes = map[string]string{
	"Error":      "status_code!:i message!:s description!:s",
	"Cluster":    "startTime:i rmBuildInformation:[]{}s partition!:s clusterName!:s",
	"Validation": "allowed!:b reason?:s checksum:s checksumMatch?:b",
	"Partition": "clusterId!:s name!:s capacity!:Capacity nodeSortingPolicy!:Policy preemptionEnabled!:b quotaPreemptionEnabled!:b " +
		"totalNodes:i applications:{}i totalContainers:i state:s lastStateTransitionTime:i",
	"Capacity": "capacity:{}i usedCapacity:{}i utilization:{}i",
	"Policy":   "type:s resourceWeights:{}f",
	"Rule":     "name!:s parameters:{}s filter:Filter parentRule?:Rule",
	"Filter":   "type!:s userList:[]s groupList?:[]s userExp?:s groupExp?:s",
	"Request": "allocationKey!:s allocationTags:{}s requestTime:i resource:{}i priority:s requiredNodeId?:s applicationId:s placeholder?:b taskGroupName?:s " +
		"allocationLog:[]Log triggeredPreemption?:b originator:b schedulingAttempted:b triggeredScaleUp:b",
	"Log": "message:s lastOccurrence:i count:i",
	"Allocation": "allocationKey!:s allocationTags:{}s requestTime:i allocationTime:i allocationDelay:i resource:{}i priority:s nodeId:s applicationId:s " +
		"placeholder?:b placeholderUsed?:b taskGroupName?:s preempted?:b originator:b",
	"Foreign": "allocationKey!:s allocationTags:{}s allocationTime:i resource:{}i priority:s nodeId:s preemptable:b",
	"Node": "nodeID!:s attributes:{}s capacity:{}i allocated:{}i occupied:{}i available:{}i utilized:{}i allocations:[]Allocation " +
		"foreignAllocations:[]Foreign schedulable!:b isReserved!:b reservations:[]s",
	"UserUsage":   "userName!:s groups:{}s queues:Usage",
	"GroupUsage":  "groupName!:s applications:[]s queues:Usage",
	"Usage":       "queuePath!:s resourceUsage:{}i runningApplications:[]s maxResources:{}i maxApplications:i children:[]Usage",
	"NodeUtil":    "clusterId!:s partition!:s utilizations:[]Utilization",
	"Utilization": "type:s utilization:[]Bucket",
	"Bucket":      "bucketName:s numOfNodes:i nodeNames:[]s",
	"Health":      "Healthy!:b HealthChecks:[]Check",
	"Check":       "Name:s Succeeded!:b Description:s DiagnosisMessage:s",
	"Apps":        "timestamp!:i totalApplications!:s",
	"Containers":  "timestamp!:i totalContainers!:s",
	"EventBatch":  "InstanceUUID!:s LowestID!:i HighestID!:i EventRecords!:[]Event",
	"Event":       "type:i objectID:s message:s timestampNano:i eventChangeType:i eventChangeDetail:i referenceID:s resource:Resource",
	"Resource":    "resources:{}{}i",
	"Queue": "queuename!:s parent:s partition!:s status:s maxResource:{}i guaranteedResource:{}i allocatedResource:{}i pendingResource:{}i " +
		"preemptingResource?:{}i headroom:{}i absUsedCapacity:{}i isLeaf!:b isManaged!:b properties:{}s template:Template children:[]Queue childNames:[]s " +
		"maxRunningApps:i runningApps:i currentPriority!:i priorityOffset?:i sortingPolicy:s prioritySorting!:b isPriorityFence!:b " +
		"preemptionEnabled!:b isPreemptionFence!:b preemptionDelay:s quotaPreemptionDelay:s",
	"Template": "maxApplications:i maxResource:{}i guaranteedResource?:{}i properties?:{}s",
	"Application": "applicationID!:s partition!:s queueName!:s applicationState:s user:s groups:[]s rejectedMessage:s usedResource:{}i maxUsedResource:{}i " +
		"pendingResource:{}i submissionTime:i finishedTime:i startTime:i requests:[]Request allocations:[]Allocation stateLog:[]State " +
		"placeholderData:[]Placeholder hasReserved:b reservations:[]s maxRequestPriority:i resourceHistory!:History",
	"State":       "time:i applicationState:s",
	"Placeholder": "taskGroupName?:s count:i minResource?:{}i replaced?:i timedout?:i",
	"History":     "resourceUsage:{}{}i preemptedResource:{}{}i",
	"Config":      "Partitions:[]CPartition Checksum:s Extra?:{}s DeadlockDetectionEnabled:b DeadlockTimeoutSeconds:i",
	"CPartition":  "Name:s Queues:[]CQueue PlacementRules:[]CRule Limits?:[]CLimit Preemption!:{}b NodeSortPolicy!:{}s UserGroupResolver!:{}s",
	"CQueue":      "Name:s Parent:b Resources!:{}{}s MaxApplications:i Properties:{}s SubmitACL:s ChildTemplate!:CTemplate Queues:[]CQueue Limits:[]CLimit",
	"CTemplate":   "MaxApplications:i Resources!:{}{}s",
	"CRule":       "Name:s Filter!:CFilter",
	"CFilter":     "Type:s Users:[]s",
	"CLimit":      "Limit:s Users:[]s Groups:[]s MaxResources:{}s MaxApplications:i",
	"StateDump": "timestamp:i partitions:[]Partition applications:[]Application appHistory:[]Apps nodes:[]DumpNodes clusterInfo:[]Cluster " +
		"containerHistory:[]Containers queues:[]Queue config:Config placementRules:[]DumpRules logLevel:s rmDiagnostics:{}{}{}i",
	"DumpNodes": "partitionName!:s nodesInfo:[]Node",
	"DumpRules": "partition!:s rules:[]Rule",
}

// conform checks a value against a type, and notes the fields that it has met.
func conform(t *testing.T, where, kind string, value any, met map[string]bool) {
	list, isList := value.([]any)
	fields, isObject := value.(object)
	switch {
	case strings.HasPrefix(kind, "[]") && isList:
		for _, item := range list {
			conform(t, where+"[]", kind[2:], item, met)
		}
	case strings.HasPrefix(kind, "{}") && isObject:
		for name, item := range fields {
			conform(t, where+"."+name, kind[2:], item, met)
		}
	case shapes[kind] != "" && isObject:
		for field := range strings.FieldsSeq(shapes[kind]) {
			marked, of, _ := strings.Cut(field, ":")
			name := strings.TrimRight(marked, "!?")
			if item, ok := fields[name]; ok {
				met[kind+"."+field] = true
				conform(t, where+"."+name, of, item, met)
			} else if strings.HasSuffix(marked, "!") {
				t.Errorf("%s lacks %s", where, name)
			}
			delete(fields, name)
		}
		if len(fields) > 0 {
			t.Errorf("%s has the unknown fields %v", where, slices.Collect(maps.Keys(fields)))
		}
	case fmt.Sprintf("%T", value) != map[string]string{"s": "string", "b": "bool", "i": "float64", "f": "float64"}[kind]:
		t.Errorf("%s is %v, want the type %s", where, value, kind)
	}
}

func TestYuniKornRoutesHaveItsFieldsAndTypes(t *testing.T) {
	const top, p = "/ws/v1/", "/ws/v1/partition/default/"
	routes := map[string]string{
		top + "clusters": "[]Cluster", top + "config": "Config", "POST " + top + "validate-conf": "Validation", top + "partitions": "[]Partition",
		p + "placementrules": "[]Rule", p + "queues": "Queue", p + "queue/root.research": "Queue", p + "queue/ROOT?subtree": "Queue",
		p + "queue/root.research/applications": "[]Application", p + "queue/root.research/applications/active": "[]Application",
		p + "applications/active": "[]Application", p + "applications/Rejected": "[]Application", p + "applications/completed": "[]Application",
		p + "applications/active?status=running": "[]Application", p + "application/red-more": "Application",
		p + "queue/root.research/application/red-more": "Application", p + "nodes": "[]Node", p + "node/n1": "Node",
		p + "usage/users": "[]UserUsage", p + "usage/user/red-user": "UserUsage", p + "usage/groups": "[]GroupUsage", p + "usage/group/staff": "GroupUsage",
		top + "history/apps": "[]Apps", top + "history/containers": "[]Containers", top + "scheduler/healthcheck": "Health",
		top + "scheduler/node-utilizations": "[]NodeUtil", top + "events/batch": "EventBatch", "/debug/fullstatedump": "StateDump",
	}
	for _, r := range yunikorn.Routes(slog.Default()) {
		if path := pathOf(r.Pattern, "red"); routes[path] == "" && !r.Stream && path != top+"fullstatedump" && !strings.HasSuffix(path, "/stack") {
			t.Errorf("%s is not tested", path)
		}
	}
	onBusyCluster(t, func(r *rig) {
		met := map[string]bool{}
		for path, kind := range routes {
			value := get[any](r, "admin", path)
			if list, ok := value.([]any); ok && len(list) == 0 {
				t.Errorf("%s is empty", path)
			}
			conform(t, path, kind, value, met)
		}
		for kind, fields := range shapes {
			for field := range strings.FieldsSeq(fields) {
				if kind != "Error" && !met[kind+"."+field] && !strings.Contains(field, "?") {
					t.Errorf("no answer has %s.%s", kind, field)
				}
			}
		}
		refused := func(path string, status int, text string) {
			r.expect("admin", path, status, fmt.Sprintf(`{"status_code":%d,"message":"%s`, status, text))
		}
		refused(top+"partition/Default/queues", 404, `Partition not found","description":"Partition not found"}`)
		refused(p+"queue/root.none", 404, "Queue not found")
		refused(p+"queue/root.a%20b/applications", 400, "")
		refused(p+"queue/root.prod/applications/completed", 400, "")
		refused(p+"applications/other", 400, "")
		refused(p+"applications/active?status=failed", 400, "")
		refused(p+"application/red-done", 404, "Application not found")
		refused(p+"queue/root.prod/application/red-more", 404, "Application not found")
		refused(p+"node/none", 404, "Node not found")
		refused(p+"usage/user/1", 400, "Invalid user name")
		refused(p+"usage/user/none", 404, "User not found")
		refused(p+"usage/group/*", 400, "Invalid group name")
		refused(p+"usage/group/none", 404, "Group not found")
		refused(top+"events/batch?count=0", 400, "")
		refused(top+"events/batch?start=x", 400, "")
		refused(top+"events/stream?count=x", 400, "")
		r.expect("admin", top+"partition/any/usage/users", 200, "red-user")
		r.expect("admin", p+"queue/root/applications", 200, "[]")
		r.expect("admin", top+"events/batch?start=999999", 200, `"EventRecords":null`)
		r.expect("admin", top+"config", 200, "max: 100%")
		r.expect("admin", top+"fullstatedump", 301, "/debug/fullstatedump")
		r.expect("admin", top+"stack", 301, "/debug/stack")
		r.expect("admin", top+"none", 404, "404 page not found")
		r.expect("admin", "POST "+top+"clusters", 405, "Method Not Allowed")
		r.expect("admin", top+"events/stream?count=5000", 200, `{"InstanceUUID":`)

		q := get[yunikorn.Queue](r, "admin", p+"queue/root.research")
		if q.Max["vcore"] != 4000 || q.Allocated["vcore"] != 4000 || q.Pending["vcore"] != 2000 || q.AbsUsedCapacity["vcore"] != 100 || q.RunningApps != 2 {
			t.Errorf("root.research is %+v", q)
		}
		if answer := r.send("admin", p+"nodes", "", "Accept-Encoding", "gzip"); answer.Header().Get("Content-Encoding") != "gzip" {
			t.Errorf("a large body has the headers %v", answer.Header())
		}
	})
}

func TestValidation(t *testing.T) {
	onMock(t, "", func(r *rig) {
		for text, want := range map[string]string{
			"": `"allowed":true`, queuesText: `"allowed":true`, "partitions: [": `"allowed":false,"reason":"line`, strings.Repeat("#", 8<<20+1): `"status_code":413`,
		} {
			if answer := r.send("red", "POST /ws/v1/validate-conf", text); !strings.Contains(answer.Body.String(), want) {
				t.Errorf("%.20q gives %s, want %s", text, answer.Body, want)
			}
		}
	})
}

func TestEventsTellAnApplicationsCourseOnce(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		details := map[string][]int{}
		for _, e := range get[yunikorn.EventBatch](r, "admin", "/ws/v1/events/batch").EventRecords {
			if e.Type == 2 {
				details[e.Object] = append(details[e.Object], e.Detail)
			}
		}
		if got, want := details["red-done"], []int{203, 201, 204, 206, 200, 207, 500, 208, 0}; !slices.Equal(got, want) {
			t.Errorf("red-done has %v, want %v", got, want)
		}
		if !slices.Contains(details["blue-big"], 501) {
			t.Errorf("blue-big has no preemption: %v", details["blue-big"])
		}
	})
}

func TestABoundPodHasARecordForItsApplicationNodeUserAndGroup(t *testing.T) {
	onMock(t, strings.Replace(queuesText, "users: [red-user]", "users: [other]", 1), func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-job", "root.prod", 1, 1)
		records := get[yunikorn.EventBatch](r, "admin", "/ws/v1/events/batch").EventRecords
		var got []string
		for _, e := range records[len(records)-4:] {
			got = append(got, fmt.Sprintf("%d/%d/%d %s %s", e.Type, e.Change, e.Detail, e.Object, e.Reference))
		}
		want := []string{"2/2/200 red-job red-job-0-uid", "3/2/303 n1 red-job-0-uid", "5/2/603 red-user root.prod", "5/2/604 staff root.prod"}
		if !slices.Equal(got, want) {
			t.Errorf("the last records are %q, want %q", got, want)
		}
	})
}

func TestInstanceIsAUUIDAndAnUnknownRouteOfOursAnswersInJSON(t *testing.T) {
	onMock(t, "", func(r *rig) {
		if id := get[yunikorn.EventBatch](r, "red", "/ws/v1/events/batch").InstanceUUID; len(id) != 36 {
			t.Errorf("the instance is %q", id)
		}
		r.expect("red", "/api/v1/none", 404, `{"code":404`)
	})
}

func TestHealthIsCheckedAtTheStartAndRecoversFromDrift(t *testing.T) {
	onMock(t, "", func(r *rig) {
		const path = "/ws/v1/scheduler/healthcheck"
		r.expect("red", path, 200, `"Healthy":true`)
		r.scheduler.Views().AddDrift(2)
		time.Sleep(35 * time.Second)
		r.expect("red", path, 200, `"Healthy":false`)
		r.expect("red", "/metrics", 200, "allot_drift_total 2")
		time.Sleep(35 * time.Second)
		r.expect("red", path, 200, `"Healthy":true`)
	})
}

func TestTheFirstRequestWaitsForTheLoadAndTheFirstCheck(t *testing.T) {
	onMock(t, "", func(r *rig) {
		s, err := scheduler.New(scheduler.Options{Cluster: r.cluster.Config(), Namespace: "default", Log: slog.New(slog.DiscardHandler)})
		r.must(err)
		r.handler = Handler(s, nil, Options{})
		r.expect("", "/ws/v1/partitions", 503, "loading")
		go func() { _ = s.Run(r.t.Context()) }()
		go s.Views().Run(r.t.Context())
		r.expect("", "/ws/v1/scheduler/healthcheck", 200, `"Healthy":true`)
	})
}

func TestYuniKornsSettingsForEventsAndHealth(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		const batch, stream, health = "/ws/v1/events/batch", "/ws/v1/events/stream", "/ws/v1/scheduler/healthcheck"
		before := get[yunikorn.EventBatch](r, "admin", batch)
		for _, kept := range []int{7, 9, 5} {
			r.configure("event.ringBufferCapacity", fmt.Sprint(kept))
			r.addPods(fmt.Sprint("red-", kept), "root.nowhere", 5, 1)
			span := get[yunikorn.EventBatch](r, "admin", batch)
			events := get[yunikorn.EventBatch](r, "admin", fmt.Sprint(batch, "?start=", span.LowestID)).EventRecords
			inOrder := slices.IsSortedFunc(events, func(a, b yunikorn.Event) int { return int(a.Nanos - b.Nanos) })
			if span.HighestID-span.LowestID+1 != kept || span.LowestID <= before.HighestID || len(events) != kept || !inOrder {
				t.Errorf("with %d kept: %+v after %d, and %+v", kept, span, before.HighestID, events)
			}
			before = span
		}
		r.configure("event.RESTResponseSize", "2")
		if events := get[yunikorn.EventBatch](r, "admin", fmt.Sprint(batch, "?count=4&start=", before.LowestID)).EventRecords; len(events) != 2 {
			t.Errorf("a batch has %d events", len(events))
		}
		r.configure("event.maxStreams", "0")
		r.expect("admin", stream, 503, "Too many streaming connections")
		r.configure("event.maxStreams", "many")
		r.expect("admin", stream, 200, "InstanceUUID")
		r.expect("admin", "/api/v1/config", 200, `"where":"event.maxStreams","message":"\"many\" is not a whole number`)
		r.configure("event.trackingEnabled", "false")
		r.expect("admin", batch, 500, "Event tracking is disabled")
		r.expect("admin", stream, 500, "Event tracking is disabled")
		r.configure("health.checkInterval", "0")
		r.expect("admin", health, 404, "Health check is not available")
	})
}

func TestContainersAreCountedOnceAfterARebuild(t *testing.T) {
	onMock(t, queuesText, func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-job", "root.prod", 3, 1)
		_, err := scheduler.Inspect(r.t.Context(), r.scheduler, func(e *core.Engine) bool {
			e.Apply(time.Now(), core.PodGone{UID: "red-job-0-uid"})
			return true
		})
		r.must(err)
		time.Sleep(2 * time.Minute)
		r.expect("admin", "/metrics", 200, "allot_drift_total 1")
		r.expect("admin", "/ws/v1/partitions", 200, `"totalContainers":3,`)
	})
}

func TestEveryMetricOfYuniKornIsServed(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		runtime.GC()
		text := r.send("admin", "/ws/v1/metrics", "").Body.String()
		for kind, names := range map[string]string{
			"counter": "scheduler_container_allocation_attempt_total scheduler_application_submission_total queue_app_total root_prod_queue_container",
			"gauge": "scheduler_application_total scheduler_node scheduler_vcore_node_usage_total queue_resource queue_app " +
				"runtime_go_mem_stats runtime_go_pause_ns runtime_go_pause_end runtime_go_generic",
			"histogram": "scheduler_scheduling_latency_milliseconds scheduler_scheduling_cycle_milliseconds scheduler_node_sorting_latency_milliseconds " +
				"scheduler_trynode_latency_milliseconds scheduler_trynode_evaluation_milliseconds scheduler_trypreemption_latency_milliseconds " +
				"runtime_go_alloc_bysize_maxsize runtime_go_alloc_bysize_free runtime_go_alloc_bysize_malloc",
		} {
			for name := range strings.FieldsSeq(names) {
				if !strings.Contains(text, "# TYPE yunikorn_"+name+" "+kind+"\n") || strings.Contains(text, name+"_count 0\n") {
					t.Errorf("there is no %s %s, or it is empty", kind, name)
				}
			}
		}
	})
}

func TestQueuesWithOneNameInMetricsAreAddedUp(t *testing.T) {
	onMock(t, `partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: a-b}, {name: a_b}]}]}]`, func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-one", "root.a-b", 1, 1)
		r.addPods("red-two", "root.a_b", 2, 1)
		r.expect("admin", "/ws/v1/metrics", 200, `yunikorn_root_a_b_queue_container{state="allocated"} 3`)
	})
}
