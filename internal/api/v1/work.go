package v1

import "time"

// Application is the pods with one ID in one namespace.
type Application struct {
	Namespace string `json:"namespace"`
	ID        string `json:"id"`
	// Workload is what its owner submitted, if its pods tell.
	Workload *Workload `json:"workload,omitempty"`
	// Queue is empty while the application has none.
	Queue string `json:"queue,omitempty"`
	// Recovery is set while no queue takes the application, and its running pods are only counted, in root.@recovery@.
	// If its other pods have got a queue, the running ones are an application of their own, whose ID ends in @recovery.
	Recovery bool   `json:"recovery,omitempty"`
	User     string `json:"user"`
	// State is New, Accepted, Running, Completing, Completed, Failing, Failed or Rejected.
	// It fails if it outlives its lifetime, or if its last pod to end by itself has failed, or its driver.
	State     string    `json:"state"`
	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Finished  time.Time `json:"finished,omitzero"`
	Usage
	// Reason is the one that most of its waiting pods have.
	Reason *Reason `json:"reason,omitempty"`
	// Reasons are the kinds that any of them have.
	Reasons []string `json:"reasons,omitempty"`
	Gangs   []Gang   `json:"gangs,omitempty"`
	// Forecast is set while a pod of it waits for room, from the first forecast that is made after it began to.
	Forecast *Forecast `json:"forecast,omitempty"`
}

// Workload is an object such as a Job, a Deployment or a SparkApplication.
type Workload struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Forecast is when an application's next waiting pod or gang should start. It is worked out on request, and promises nothing.
type Forecast struct {
	// Place counts from 1, among the InLine applications that wait in its queue. Both are left out if it is not in line.
	Place  int `json:"place,omitempty"`
	InLine int `json:"inLine,omitempty"`
	// Likely is as often too early as too late.
	Likely time.Time `json:"likely,omitzero"`
	// Latest holds nine times in ten. It is left out if it is further off than a forecast looks.
	Latest time.Time `json:"latest,omitzero"`
	// FirstOf counts its waiting pods, if there are several and they start one by one. The times are those of the first.
	FirstOf int `json:"firstOf,omitempty"`
	// Unknown is set in place of the times. It is Paused, OverBudget, Blocked, Constrained, NeverFits, NoRunTimes, NeverFreed,
	// TooFar, TooLarge or RivalScheduler.
	Unknown string `json:"unknown,omitempty"`
	// Because says that in words.
	Because string `json:"because,omitempty"`
}

// ApplicationFilters are what a list of applications takes as its state.
var ApplicationFilters = []string{"active", "waiting", "finished", "New", "Accepted", "Running", "Completing", "Completed", "Failing", "Failed", "Rejected"}

// ApplicationList has the newest first.
type ApplicationList struct {
	Paging
	Items []Application `json:"items"`
}

// ApplicationDetail is an application with its course.
type ApplicationDetail struct {
	Application
	// AskedQueue is the queue that it names, if a placement rule or an operator has put it in another.
	AskedQueue string   `json:"askedQueue,omitempty"`
	Groups     []string `json:"groups,omitempty"`
	// Peak is the most that it has used of each resource.
	Peak Resources `json:"peak"`
	// States are its latest changes of state, oldest first.
	States    []StateChange `json:"states"`
	EndedPods EndedPods     `json:"endedPods"`
	// Outcome is set once it has no pod left.
	Outcome *Outcome `json:"outcome,omitempty"`
}

// EndedPods counts an application's pods by how they have ended, as far as this leader has seen.
type EndedPods struct {
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Evicted   int `json:"evicted"`
	Deleted   int `json:"deleted"`
}

// Outcome sums up the run of an application.
type Outcome struct {
	// Ended is when its last pod went. It is finished some 30 seconds later, unless another comes.
	Ended time.Time `json:"ended"`
	// WaitedSeconds is from its submission to its start, or to its end if it never started.
	WaitedSeconds int64 `json:"waitedSeconds"`
	RanSeconds    int64 `json:"ranSeconds"`
	// Hours is what its pods have used.
	Hours Hours `json:"hours"`
}

// StateChange is an application's entry into a state.
type StateChange struct {
	Time  time.Time `json:"time"`
	State string    `json:"state"`
}

// Gang is pods that start together.
type Gang struct {
	// Name is a PodGroup's.
	Name string `json:"name,omitempty"`
	// State is Suspended, Forming, Claiming, Started, Formed or Broken.
	State   string `json:"state"`
	Minimum int    `json:"minimum"`
	// Placed, Held and Waiting count its members as an application's placedPods, heldPods and waitingPods do. They are the sums of its roles.
	Placed  int `json:"placed"`
	Held    int `json:"held"`
	Waiting int `json:"waiting"`
	// Lost counts the members that it has lost since it started. If it is Formed, they have been replaced or given up.
	Lost  int    `json:"lost,omitempty"`
	Roles []Role `json:"roles"`
	// Topology is the node label in which all members must agree.
	Topology string `json:"topology,omitempty"`
}

// Role is members of a gang that are declared alike. In a gang of named roles, one with no name has the members that name none of those.
type Role struct {
	Name    string    `json:"name,omitempty"`
	Minimum int       `json:"minimum"`
	Placed  int       `json:"placed"`
	Held    int       `json:"held"`
	Waiting int       `json:"waiting"`
	Request Resources `json:"request,omitempty"`
}

// Pod is one pod.
type Pod struct {
	Namespace   string      `json:"namespace"`
	Name        string      `json:"name"`
	UID         string      `json:"uid"`
	Application string      `json:"application,omitempty"`
	Controller  *Controller `json:"controller,omitempty"`
	// State is Waiting, Promised, Held, Binding, Running or Leaving. One that is Promised waits for evicted pods to leave its node.
	State    string    `json:"state"`
	Request  Resources `json:"request"`
	Priority int32     `json:"priority"`
	Created  time.Time `json:"created"`
	Node     string    `json:"node,omitempty"`
	// Pool is that of its node, or while it waits the one that it would go to first.
	Pool string `json:"pool"`
	// Gang is the name of its gang, which may be empty. It is left out if the pod is in none.
	Gang *string `json:"gang,omitempty"`
	Role string  `json:"role,omitempty"`
	// StandsFor is set if this is no pod, but stands for so many members of a gang that do not exist yet. It then has no name.
	StandsFor int `json:"standsFor,omitempty"`
	// Backfilled is set for a pod that was lent reserved room.
	Backfilled bool `json:"backfilled,omitempty"`
	// Foreign is set for another scheduler's pod.
	Foreign bool `json:"foreign,omitempty"`
	// Claim is set if this is no pod, but an allocated resource claim that no pod on the node uses. It counts as foreign.
	Claim bool `json:"claim,omitempty"`
	// Nominated is set for such a pod that is not bound yet, and for which room is kept on the node. Its state is Held.
	Nominated bool `json:"nominated,omitempty"`
	// Replacement is set if this is no pod, but room that is kept for the replacement of one that was moved. It counts as foreign, and its state is Held.
	Replacement bool `json:"replacement,omitempty"`
	// Unevictable is set for a pod that is never preempted, or will not be once it has room.
	Unevictable bool    `json:"unevictable,omitempty"`
	Reason      *Reason `json:"reason,omitempty"`
}

// Controller is what owns a pod, such as a Job.
type Controller struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// PodList has the waiting pods first, and then the oldest.
type PodList struct {
	Paging
	Items []Pod `json:"items"`
	// Hidden is set on a node that has pods which the caller may not see.
	Hidden *Hidden `json:"hidden,omitempty"`
}

// Hidden is the sum of the pods that a caller may not see.
type Hidden struct {
	Pods int       `json:"pods"`
	Used Resources `json:"used"`
}

// Reason is why a pod waits or is evicted.
type Reason struct {
	// Kind is the reason of the pod's condition, such as QueueMax.
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Queue is the one whose setting is in the way, Subject the user, group or namespace that it is set for.
	// With the kind NotLent, Subject is the queue whose room is short.
	Queue   string `json:"queue,omitempty"`
	Subject string `json:"subject,omitempty"`
	Pool    string `json:"pool,omitempty"`
	// Lapsed is set if this has just stopped blocking the pod, which has not been tried again yet. It then has no arithmetic.
	Lapsed bool `json:"lapsed,omitempty"`
	// Arithmetic is set where a max, a limit, a share, a guarantee or a ResourceQuota is in the way.
	Arithmetic *Arithmetic `json:"arithmetic,omitempty"`
	// Nodes is set where no node will do.
	Nodes *NodeCount `json:"nodes,omitempty"`
	// Start is the time that max runtimes promise this pod's reservation. With the kind RoomReserved it is when
	// the work ahead is likely to need its room. It is left out once it has passed.
	Start time.Time `json:"start,omitzero"`
}

// Arithmetic says that used, ahead and need together are more than limit.
type Arithmetic struct {
	// Resource is a resource's name, or applications.
	Resource string  `json:"resource"`
	Need     float64 `json:"need"`
	Used     float64 `json:"used"`
	// Ahead is what earlier pods that wait for nodes will use.
	Ahead float64 `json:"ahead"`
	Limit float64 `json:"limit"`
}

// NodeCount says what rules out the cluster's nodes.
type NodeCount struct {
	Total    int        `json:"total"`
	RuledOut []RuledOut `json:"ruledOut"`
}

// RuledOut counts the nodes that one cause rules out.
type RuledOut struct {
	Cause string `json:"cause"`
	Nodes int    `json:"nodes"`
}

// Why explains what a pod, an application, a controller's pods or a queue wait for.
type Why struct {
	// Summary is a sentence that stands alone, also where nothing waits.
	Summary string `json:"summary"`
	// WaitingPods is the sum of the pods of the blocks, UntoldPods and OtherPods.
	WaitingPods int `json:"waitingPods"`
	// UntoldPods have no reason yet.
	UntoldPods int `json:"untoldPods,omitempty"`
	// OtherPods have reasons beyond the first ten.
	OtherPods int `json:"otherPods,omitempty"`
	// HiddenPods also wait in a queue, in namespaces that the caller may not see.
	HiddenPods int `json:"hiddenPods,omitempty"`
	// Blocks has the ten reasons that stop most pods, the largest first.
	Blocks []Block `json:"blocks"`
	// Forecast is that of the application whose pods wait. A queue has none.
	Forecast *Forecast `json:"forecast,omitempty"`
}

// Block is one reason, with what lies behind it.
type Block struct {
	// ID stays the same from one answer to the next while the same thing is in the way.
	ID     string `json:"id,omitempty"`
	Reason Reason `json:"reason"`
	// Pods counts those that wait for this reason.
	Pods int `json:"pods"`
	// Applications are the first ten that have such pods.
	Applications []Waiter `json:"applications,omitempty"`
	// Example is one of them, if the caller may see it.
	Example *PodName `json:"example,omitempty"`
	// LimitOrigin says where the limit comes from, as in "50% of root.research".
	LimitOrigin string `json:"limitOrigin,omitempty"`
	// Remedy is a sentence that says what would let it start.
	Remedy string `json:"remedy"`
	// Resource is what the holders hold.
	Resource string `json:"resource,omitempty"`
	// Scope says where they hold it, as in "on the nearest node" or "in root.research".
	Scope string `json:"scope,omitempty"`
	// Holders are the ten applications that hold most of it, among those that the caller may see.
	Holders []Holder `json:"holders"`
	// HeldByOthers is what all other applications hold of it.
	HeldByOthers float64 `json:"heldByOthers,omitempty"`
	// HeldInNoQueue is what pods of no application hold of it, as those of other schedulers do. No guarantee takes it back.
	HeldInNoQueue float64 `json:"heldInNoQueue,omitempty"`
	// Apart is the rest of what the arithmetic has as used. For NotLent it is what the queue that keeps
	// the room uses, and for Unevictable what the queues below are guaranteed. Freeing it does not help.
	Apart       float64      `json:"apart,omitempty"`
	NearestMiss *NearestMiss `json:"nearestMiss,omitempty"`
	// Obstacle is that of the example. It is set where room or a shared quota is lacking, once the pod has been tried.
	Obstacle *Obstacle `json:"obstacle,omitempty"`
}

// Waiter is an application with pods that wait for one reason.
type Waiter struct {
	Namespace   string `json:"namespace"`
	Application string `json:"application"`
	Pods        int    `json:"pods"`
}

// Obstacle is why preemption does not help a waiting pod.
type Obstacle struct {
	// Kind is PreemptionOff, NeverPreempts, AwaitsBudget, NoGuarantee, AboveGuarantee, OwnQuota, NoNode, Delay, NoBorrower,
	// ProtectedVictims, NoPlacement or ObserveOnly.
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Queue is the one whose guarantee or quota it is about.
	Queue string `json:"queue,omitempty"`
	// Arithmetic is set for AboveGuarantee. Its limit is the guarantee.
	Arithmetic *Arithmetic `json:"arithmetic,omitempty"`
	// Until is when it ends by itself, if it does.
	Until time.Time `json:"until,omitzero"`
}

// PodName names a pod.
type PodName struct {
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Application string `json:"application,omitempty"`
}

// Holder is an application that has what a pod needs.
type Holder struct {
	Namespace   string  `json:"namespace"`
	Application string  `json:"application"`
	Queue       string  `json:"queue"`
	User        string  `json:"user"`
	Amount      float64 `json:"amount"`
}

// NearestMiss is the node that comes closest to taking a pod.
type NearestMiss struct {
	// Node is left out for a caller who may not see nodes.
	Node string `json:"node,omitempty"`
	// Lacks is the room that would have to be freed there.
	Lacks Resources `json:"lacks"`
	// Cause is what rules the node out, apart from room.
	Cause string `json:"cause,omitempty"`
	// KeptFor are other schedulers' pods for which some of that room is kept, among those that the caller may see.
	KeptFor []PodName `json:"keptFor,omitempty"`
	// Message says all this in words.
	Message string `json:"message"`
}

// Eviction is one pod that allot decided to evict.
type Eviction struct {
	Time    time.Time `json:"time"`
	Pod     PodName   `json:"pod"`
	Queue   string    `json:"queue"`
	Node    string    `json:"node,omitempty"`
	Request Resources `json:"request"`
	Reason  Reason    `json:"reason"`
	// For is the pod that it made way for, if the caller may see that.
	For *PodName `json:"for,omitempty"`
	// Observed means that preemption only observes, and the pod was left alone.
	Observed bool `json:"observed,omitempty"`
	// Spared means that the eviction was refused or called off.
	Spared bool `json:"spared,omitempty"`
}

// EvictionList has the newest first.
type EvictionList struct {
	Paging
	Items []Eviction `json:"items"`
}

// Reservation is future room that is promised to a waiting gang.
type Reservation struct {
	// Pod is the gang's oldest member, if the caller may see it.
	Pod     *PodName `json:"pod,omitempty"`
	Queue   string   `json:"queue"`
	Members int      `json:"members"`
	// Start is promised by the max runtimes of the pods in the way. It is left out if one has none, or once it has passed.
	Start time.Time `json:"start,omitzero"`
	// Likely goes by learned run times too. It is left out if there is no telling.
	Likely time.Time `json:"likely,omitzero"`
	// Room is what is reserved: on Nodes nodes together, or of a quota.
	Room  Resources `json:"room"`
	Nodes int       `json:"nodes"`
	// Idle is the part of it that has been gathered.
	Idle Resources `json:"idle"`
	// Quota names the queue whose max or limit the gang lacks. It then has no nodes.
	Quota string `json:"quota,omitempty"`
	// Overdue is set once the gang has waited long enough to keep more than its queue's share.
	Overdue bool `json:"overdue,omitempty"`
}

// ReservationList has those in force, the senior first.
type ReservationList struct {
	Items []Reservation `json:"items"`
}
