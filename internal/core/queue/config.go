package queue

import (
	"regexp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/resource"
)

// DefaultPool names the pool of the nodes that no other pool selects.
const DefaultPool = "default"

// Limits on the tree.
const (
	// MaxDepth is the most levels that a tree may have, root included.
	MaxDepth = 32
	// MaxPools is the most pools that a configuration may declare.
	MaxPools = 63
	// MaxDynamicChildren is the most queues that rules may create under one parent.
	MaxDynamicChildren = 10_000
)

// ValidName matches one part of a queue's path.
var ValidName = regexp.MustCompile(`^[a-zA-Z0-9_:#/@-]{1,64}$`)

// Config is a checked configuration in plain values. The core never changes it.
type Config struct {
	Root  *Spec
	Pools []PoolSpec // without the default pool; a node goes to the first that selects it
	Rules []Rule     // never empty

	NodePolicy node.Policy // of the pools that have none of their own
	// DeviceClasses has the resource that each of some classes counts as. The core does not read it.
	DeviceClasses map[string]string

	Resolver    Resolver
	Reservation Reservation
	Preemption  Preemption
	Accounting  Accounting
	Windows     []window.Spec
	// NoDemandPods keeps the members that do not exist yet from autoscalers.
	NoDemandPods bool
}

// Reservation says how room is promised to a gang that waits. The zero value is the default of each.
type Reservation struct {
	Disabled bool
	// Where no end is declared for the pods in the way, a reservation lasts for
	// Timeout and withholds at most MaxPercent of a pool in any resource. With 0 neither is bounded.
	Timeout    time.Duration
	MaxPercent float64
}

// Preemption has the switches that hold for all queues. The zero value is the default of each.
type Preemption struct {
	Disabled bool // but for DaemonSet pods
	// Quota evicts from a queue that stays above its max for its QuotaDelay.
	Quota         bool
	StrictBudgets bool // never break a disruption budget
	ObserveOnly   bool // report, and evict nobody
	// Balancing lets a queue take beyond its guarantee, up to its ideal share.
	Balancing bool
	// DeadZonePercent is how far above its guarantee a leaf must be to give anything.
	DeadZonePercent float64
	// RoundPercent caps what is evicted in each Round, as a share of the cluster; 0 is off.
	RoundPercent float64
	Round        time.Duration // 0 means DefaultRound
	// MovesPerHour is the most pods that are moved in any hour, so that GPUs come free together; 0 is off.
	MovesPerHour int
}

// Defaults.
const (
	DefaultPreemptionDelay = 30 * time.Second
	DefaultRound           = 3 * time.Second
	DefaultMaxGangTimeout  = time.Hour
)

// Intraqueue says who may preempt whom within one leaf.
type Intraqueue string

// The values.
const (
	NoIntraqueue Intraqueue = ""
	ByPriority   Intraqueue = "priority"
	ByUserLimit  Intraqueue = "userlimit"
)

// Resolver says where the groups of a user come from when the pod names none.
type Resolver string

// The resolvers.
const (
	OwnName Resolver = "" // one group, named like the user
	OS      Resolver = "os"
	LDAP    Resolver = "ldap"
)

// PoolSpec declares a pool.
type PoolSpec struct {
	Name       string
	Selector   map[string]string // labels that a node must all have
	Lending    bool              // queues that do not name the pool may use it too
	NodePolicy *node.Policy      // nil for the configuration's
}

// Spec is a queue as configured.
type Spec struct {
	Name     string // one part of the path, in lower case
	Parent   bool   // true for root and for every queue with children
	Children []*Spec
	Terms
	Submit, Admin ACL
	Limits        []Limit
	// Template is for the leaves that rules create below a parent: its own,
	// else that of its nearest ancestor with one, else nil.
	Template *Terms
}

// Terms are what a queue is given, by its Spec or by a template.
type Terms struct {
	// Guaranteed is about the default pool. An absolute Max caps the total
	// over all pools; a percentage holds in each pool with no max of its own.
	Guaranteed, Max Capacity
	// Lendable is the most of Guaranteed that others may borrow. What it does not name is all lent.
	Lendable Capacity
	// Pools holds the pools that the queue names, which may include DefaultPool.
	Pools           map[string]PoolTerms
	MaxApplications int64        // 0 means no limit
	Budget          *budget.Spec // nil for none
	// MaxPod is the most for one pod. For each resource the nearest queue that lists it decides.
	MaxPod resource.List
	// Properties are the queue's own merged with the inherited ones, as text.
	// The core reads only Settings.
	Properties map[string]string
	Settings   Settings
}

// PoolTerms are a queue's guarantee, its max and what it lends, within one pool.
type PoolTerms struct {
	Guaranteed, Max, Lendable Capacity
}

// Capacity is a guarantee or a max. The zero value is unset, which is also
// what a guarantee of nothing but zeros loads as.
type Capacity struct {
	Every  *Share           // a percentage or weight that holds for every resource
	ByName map[string]Share // used when Every is nil
}

// Form is the way in which a Share is given.
type Form uint8

// The forms.
const (
	Absolute Form = iota
	Percent
	Weight // only in a guarantee
)

// Share is a capacity in one resource.
type Share struct {
	Form   Form
	Amount int64   // Absolute
	Ratio  float64 // Percent: 0 to 100. Weight: 0 or more
}

// Settings are a queue's properties, typed and with inheritance applied. The
// zero value is the default of each.
type Settings struct {
	ApplicationOrder string // a name from order.ApplicationPolicies; empty is fifo
	QueueOrder       string // a name from order.QueuePolicies; empty is fair
	IgnorePriority   bool   // priority only breaks ties
	PriorityFence    bool   // the parent sees only PriorityOffset
	PriorityOffset   int32
	// HalfLife turns on decayed usage among a parent's children or a leaf's users.
	HalfLife time.Duration

	MinUserPercent   float64            // 0 is off
	UserLimitFactor  float64            // 0 is off
	UserWeights      map[string]float64 // an unlisted user weighs 1
	MaxDriverPercent float64            // 0 is off
	Stopped          bool               // no application starts here or below
	MaxLifetime      time.Duration      // of an application; 0 is off
	MaxGangTimeout   time.Duration      // the most that a gang may declare; 0 means DefaultMaxGangTimeout

	// DefaultMaxRuntime is for the pods that declare none. No pod starts that declares more than LargestMaxRuntime. 0 is off.
	DefaultMaxRuntime, LargestMaxRuntime time.Duration

	PreemptionDelay time.Duration // 0 means DefaultPreemptionDelay
	PreemptionFence bool          // work here or below finds no victim outside
	Protected       bool          // preemption.policy is disabled: its pods are no victims
	Intraqueue      Intraqueue
	QuotaDelay      time.Duration // 0 is off
	MinRuntime      time.Duration // for which its pods are no victims after their start
}

// ACL says who may use a queue.
type ACL struct {
	Everyone      bool
	Users, Groups []string
}

// Wildcard stands for every user or group that a queue's limits do not name.
const Wildcard = "*"

// Limit caps each listed user, and each listed group, in a queue's subtree.
type Limit struct {
	Description     string
	Users, Groups   []string
	MaxResources    resource.List // an unlisted resource is unlimited
	MaxApplications int64         // 0 means no limit
	Budget          *budget.Spec  // nil for none
}

// RuleKind says where a placement rule takes its queue name from.
type RuleKind string

// The placement rules.
const (
	Provided       RuleKind = "provided"       // the queue that the pod asks for
	User           RuleKind = "user"           // the user's name
	Fixed          RuleKind = "fixed"          // Value; a whole path if it is "root" or begins with "root."
	Tag            RuleKind = "tag"            // the application tag named by Value
	PrimaryGroup   RuleKind = "primarygroup"   // the user's first group
	SecondaryGroup RuleKind = "secondarygroup" // the first of the user's other groups that has a queue
	Application    RuleKind = "application"    // the application's ID
	Reject         RuleKind = "reject"         // refuses whoever passes the filter
)

// Rule is a placement rule.
type Rule struct {
	Kind   RuleKind
	Value  string // in lower case
	Create bool
	Parent *Rule
	Filter Filter
}

// Filter chooses whom a rule applies to. It matches when any of its lists
// does. With all lists empty, it passes everyone, or nobody if Deny is set.
type Filter struct {
	Deny                        bool
	Users, Groups, Applications NameList
}

// NameList is literal names, or else one unanchored expression.
type NameList struct {
	Names   []string
	Pattern *regexp.Regexp
}
