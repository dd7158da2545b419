// Package v1 has the types of the routes under /api/v1, for the server and its
// clients. openapi.json describes the routes; `go test ./internal/api -update`
// writes it from the route table and from these types and their comments.
//
// Every list is an array, never null. A field tagged omitempty or omitzero is
// left out when it is empty.
package v1

import (
	_ "embed"
	"time"
)

// OpenAPI is the document that is served at /api/v1/openapi.json.
//
//go:embed openapi.json
var OpenAPI []byte

// TokenHeader carries a bare token through the API server's proxy, which drops Authorization.
const TokenHeader = "Allot-Token"

// MomentHeader names the moment of the engine that an answer comes from. A request that has it is answered from
// that moment, so that several answers agree, or with 410 once the moment is no longer kept.
const MomentHeader = "Allot-Moment"

// Resources are amounts by name: vcore in thousandths, memory in bytes, and GPUs in devices, with fractions. A name that is absent has zero.
type Resources map[string]int64

// Error is the body of every answer but 200.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	// Leader is the holder of the Lease, when a standby answers 503. Its pod's name comes before the last underscore.
	Leader string `json:"leader,omitempty"`
}

// Paging says which part of a list an answer has.
type Paging struct {
	// Total counts all items that match, and that the caller may see.
	Total  int `json:"total"`
	Offset int `json:"offset"`
	Limit  int `json:"limit"`
}

// Cluster is the scheduler, the size of its work, and the caller.
type Cluster struct {
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Time is the server's clock.
	Time time.Time `json:"time"`
	// Moment is the time of the figures.
	Moment       time.Time `json:"moment"`
	Nodes        int       `json:"nodes"`
	Queues       int       `json:"queues"`
	Applications int       `json:"applications"`
	// PodCounts have other schedulers' pods too, and those that are in no queue.
	PodCounts
	Pools []Pool `json:"pools"`
	// ConfigRefused is set while the latest configuration is not the one in force.
	ConfigRefused bool   `json:"configRefused"`
	Caller        Caller `json:"caller"`
}

// Pool is a set of nodes. The first is named default.
type Pool struct {
	Name     string    `json:"name"`
	Nodes    int       `json:"nodes"`
	Capacity Resources `json:"capacity"`
	// Applications counts those that have a pod in the pool, or one that waits for it.
	Applications int `json:"applications"`
	PodCounts
}

// Caller is who asks, and what they may see.
type Caller struct {
	// User is empty where the server asks for no sign-in.
	User          string `json:"user,omitempty"`
	AllNamespaces bool   `json:"allNamespaces"`
	Nodes         bool   `json:"nodes"`
	Config        bool   `json:"config"`
}

// Usage is what is used and what waits.
type Usage struct {
	// Used is all that counts against a node or a quota. Room that changes hands is in it twice: as leaving, and as promised.
	Used Resources `json:"used"`
	// Held is the part of used that is kept for members of gangs that do not exist yet, and for other schedulers' nominated pods.
	Held Resources `json:"held,omitempty"`
	// Promised is the part of used that waiting pods have been given, and get when the pods that were evicted for them have gone.
	Promised Resources `json:"promised,omitempty"`
	// Leaving is the part of used whose pods have been told to go.
	Leaving Resources `json:"leaving,omitempty"`
	// Unevictable is the part of used whose pods are never preempted. In a queue it counts against the guarantee.
	Unevictable Resources `json:"unevictable,omitempty"`
	// Pending is what the pods in the state Waiting ask for.
	Pending Resources `json:"pending"`
	PodCounts
}

// PodCounts count each pod once, with the members of gangs that do not exist yet.
type PodCounts struct {
	// WaitingPods are Waiting or Promised.
	WaitingPods int `json:"waitingPods"`
	// HeldPods are Held.
	HeldPods int `json:"heldPods"`
	// PlacedPods are Binding, Running or Leaving.
	PlacedPods int `json:"placedPods"`
}

// Capacity is usage against a guarantee and a max.
type Capacity struct {
	Usage
	// RunningApplications counts those that have started. In a pool, it counts those that have room there.
	RunningApplications int64 `json:"runningApplications"`
	// Closed is set for a pool that the queue may not use. It then has no max.
	Closed bool `json:"closed,omitempty"`
	// Guarantee is the effective one. It is empty for a queue that has none.
	Guarantee Resources `json:"guarantee"`
	// Max is the effective one: what comes from above, or the cluster's size, where none is configured.
	Max Resources `json:"max"`
	// Lendable is the most of the guarantee that others may borrow. Of a resource that it does not list, all is lent.
	Lendable Resources `json:"lendable,omitempty"`
	// Kept is what stays free for the subtree now, since its queues neither use nor lend it.
	Kept Resources `json:"kept,omitempty"`
	// ConfiguredGuarantee has values such as 8Gi, 50% and 3w by resource, with * for every resource.
	ConfiguredGuarantee map[string]string `json:"configuredGuarantee,omitempty"`
	// ConfiguredMax is written in the same way.
	ConfiguredMax map[string]string `json:"configuredMax,omitempty"`
	// ConfiguredLendable is too.
	ConfiguredLendable map[string]string `json:"configuredLendable,omitempty"`
}

// Queue is one queue. Its own figures are sums over its subtree and all pools.
// With several pools its own configured fields are what the file has under resources, which those sums do not follow from.
type Queue struct {
	Path   string `json:"path"`
	Parent string `json:"parent,omitempty"`
	// Depth is 0 for root.
	Depth    int  `json:"depth"`
	Leaf     bool `json:"leaf"`
	Children int  `json:"children"`
	// Origin is managed, dynamic or draining.
	Origin  string `json:"origin"`
	Stopped bool   `json:"stopped,omitempty"`
	Capacity
	// Pools has the same for each pool. It is left out where there is only the default pool.
	Pools           map[string]Capacity `json:"pools,omitempty"`
	MaxApplications int64               `json:"maxApplications,omitempty"`
	// MinRuntimeSeconds is how long after its start the queue's work is safe from preemption.
	MinRuntimeSeconds int64 `json:"minRuntimeSeconds,omitempty"`
	// MaxGangTimeoutSeconds caps the time-out that a gang declares.
	MaxGangTimeoutSeconds int64             `json:"maxGangTimeoutSeconds"`
	Properties            map[string]string `json:"properties,omitempty"`
}

// QueueList has queues in the order of the tree: each before its children.
type QueueList struct {
	Paging
	Items []Queue `json:"items"`
}

// History is a queue's recent usage, oldest first. Each sample applies until the next.
type History struct {
	Samples []Sample `json:"samples"`
}

// Sample is a queue's usage at one time.
type Sample struct {
	Time     time.Time `json:"time"`
	Used     Resources `json:"used"`
	Promised Resources `json:"promised,omitempty"`
	Pending  Resources `json:"pending"`
}

// Node is one node.
type Node struct {
	Name     string    `json:"name"`
	Pool     string    `json:"pool"`
	Capacity Resources `json:"capacity"`
	// Usage has other schedulers' pods too.
	Usage
	// Free is the room that nothing takes. A node that is cordoned or in trouble has none.
	Free Resources `json:"free"`
	// Pods counts all that have room on it: placed, held or promised.
	Pods     int  `json:"pods"`
	Cordoned bool `json:"cordoned,omitempty"`
	// Trouble is Unreachable or NotReady, while Kubernetes has tainted it so.
	Trouble string `json:"trouble,omitempty"`
	// Reserved is set while a reservation withholds some of its room.
	Reserved bool `json:"reserved,omitempty"`
	// Devices are the GPUs that its ResourceSlices list. A list of nodes leaves them out.
	Devices []Device `json:"devices,omitempty"`
}

// Device is one GPU.
type Device struct {
	Name     string `json:"name"`
	Resource string `json:"resource"`
	// Used is the part that is taken, where 1 is all of it.
	Used float64 `json:"used"`
	// Promised is the part of that which waiting pods get when others have left.
	Promised float64 `json:"promised,omitempty"`
	// Users are those that the caller may see.
	Users []DeviceUser `json:"users"`
}

// DeviceUser is a pod that has a part of a device.
type DeviceUser struct {
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Queue     string  `json:"queue,omitempty"`
	Amount    float64 `json:"amount"`
	// Held is set while the part is only kept for the pod.
	Held bool `json:"held,omitempty"`
	// Promised is set while the pod waits for others to leave the part.
	Promised bool `json:"promised,omitempty"`
	// Claim is set if this is no pod, but an allocated resource claim that no pod on the node uses.
	Claim bool `json:"claim,omitempty"`
}

// NodeList has nodes by name.
type NodeList struct {
	Paging
	Items []Node `json:"items"`
}

// User is what one user has in the whole tree.
type User struct {
	Name string `json:"name"`
	Usage
	// Applications counts those that have not ended.
	Applications int     `json:"applications"`
	Limits       []Limit `json:"limits"`
}

// Limit is a limit that binds a user, or would if they had work in its queue, with the usage that counts against it.
type Limit struct {
	Queue string `json:"queue"`
	// Group is set for a limit that the user shares with a group.
	Group               string    `json:"group,omitempty"`
	Used                Resources `json:"used"`
	RunningApplications int64     `json:"runningApplications"`
	// Share is set for the user's share of a leaf, which is listed while it stops their pods.
	Share bool `json:"share,omitempty"`
	// Max lists only the resources that are limited.
	Max             Resources `json:"max"`
	MaxApplications int64     `json:"maxApplications,omitempty"`
}

// UserList has users by name.
type UserList struct {
	Paging
	Items []User `json:"items"`
}

// Suggestions has up to 50 values for each filter, among those that the caller may see.
type Suggestions struct {
	Queue     []string `json:"queue"`
	Namespace []string `json:"namespace"`
	User      []string `json:"user"`
	Reason    []string `json:"reason"`
}

// Config is the configuration in force.
type Config struct {
	// ConfigMap is empty for the built-in configuration.
	ConfigMap string    `json:"configMap,omitempty"`
	Text      string    `json:"text"`
	Checksum  string    `json:"checksum"`
	Loaded    time.Time `json:"loaded"`
	Warnings  []Problem `json:"warnings"`
	// Refused is a later configuration that is not in force.
	Refused *RefusedConfig `json:"refused,omitempty"`
}

// RefusedConfig is a configuration that did not load.
type RefusedConfig struct {
	ConfigMap string    `json:"configMap"`
	Text      string    `json:"text"`
	Time      time.Time `json:"time"`
	Problems  []Problem `json:"problems"`
}

// Problem is an error or a warning about a configuration.
type Problem struct {
	// Line counts from 1.
	Line int `json:"line,omitempty"`
	// Where is a queue's path or a section.
	Where   string `json:"where,omitempty"`
	Message string `json:"message"`
}
