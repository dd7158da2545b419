// Package enginetest plays text scripts on the engine, in virtual time.
//
// A script is a file of directives, each with its input and, below a line of
// four dashes, what must come of it. The flag -rewrite writes the results anew.
//
//	config
//	queues: [{name: a, resources: {max: {vcore: 1}}}]
//	----
//
//	play
//	node n vcore=2
//	pod p queue=a count=2
//	why
//	----
//	0s start p-0 on n
//	0s p-1 waits: Needs 1 vcore. Queue root.a is at 1 of its max of 1.
//
// The input of config is one partition of queues.yaml. A second config is a
// reload. The input of play is commands, one to a line. The engine decides all
// that it can before each command that prints or waits, and after the last.
// Binds succeed at once, and a victim goes at the end of its grace period.
//
// A name may be a pattern of [path.Match] where it stands for things that exist.
//
//	node NAME     adds or changes a node: count, vcore, gpu, pods, labels=KEY:VALUE,..., cordoned
//	remove-node NAME
//	pod NAME      adds a pod; see below
//	end NAME...   the pods fail, or are deleted
//	succeed NAME  the pods succeed
//	job APP       its members say what their Job is at: owed, most, over
//	terminate NAME  the running pods are deleted, and go at the end of their grace period
//	edit NAME     changes pods: queue, vcore (which is then all that they ask for), app, max-runtime, unevictable, mended
//	namespace NAME  annotates a namespace: parent, max-vcore, max-apps
//	remove-namespace NAME
//	resource-quota  says what the ResourceQuota of ns still allows: vcore
//	nominate NAME another scheduler clears the node on=NODE for a pod; without a node, it no longer does
//	gang NAME     declares a gang that has no pods, with the settings of a pod that has roles, and: whole, resumed
//	withdraw NAME undoes that
//	budget APP    a disruption budget on an application's pods: allowed
//	remove-budget APP
//	refuse NAME   the pods' binds fail, until: accept NAME
//	hang NAME     the pods' binds get no answer
//	answer NAME   answers the pods' last binds, even if that is late or a repeat: refused
//	land NAME     the pods are seen to be bound where their last binds asked
//	directory HOW look-ups of groups work (up), fail (down), or wait (silent)
//	keep NAME     the cluster refuses to evict the pods
//	stick NAME    the pods stay once they are evicted or told to fail
//	control APP   replaces what an operator has ordered: paused, queue, priority; a move that is refused is printed
//	control-queue NAME  the same for a queue: paused
//	requeue APP   an operator has the application evicted
//	restart       a new engine is given the cluster
//	wait TIME     time passes
//	step WINDOW   the engine takes one step, and its binds are answered
//	why           prints the reason of each waiting pod that has a new one
//	obstacles     prints why preemption does not help each waiting pod
//	holds         prints the room that is held
//	gangs         prints each gang's phase
//	demand        prints what autoscalers are shown of missing members, and of pods that a closed pool hides
//	pods          prints each pod's state, and the reason that it was last given
//	apps          prints each application's phase and queue
//	queues        prints what each queue below root uses and waits for
//	nodes         prints what is on each node
//	reservations  prints the room that is promised
//
// A pod has one vcore, and is in the namespace ns and the application of its name, unless it says otherwise:
//
//	count, namespace, queue, app, user, groups, vcore, gpu, pods, priority
//	runs, grace, max-runtime       times; a pod with no runs never ends by itself
//	workload-age, deadline         how long ago its workload was created, and how soon that ends
//	enforced, driver, daemon, tenant-daemon, critical, endless, foreign, opted-out, unevictable, never-preempts
//	revision=OBJECT:HASH           it is a replica, of that template
//	invalid                        it cannot be scheduled, until it is mended
//	gpus=AMOUNT                    GPUs, which take fractions; a node's are single devices, unless it says device-plugin
//	devices=INDEX:THOUSANDTHS,...  what has been allocated for it; with lone-claim it is no pod
//	shared-with=POD,...            the first of those devices is in a claim that these pods name too
//	replaced                       a controller would make it again; the script does that
//	on=NODE                        it is bound already
//	only=NODE, selector=KEY:VALUE  the nodes that it may use; with ? after the value, that it prefers
//	apart=GROUP                    pods of one group do not share a node
//	gang-size=N                    a gang that goes whole; total=VCORE is what its members ask for together
//	roles=NAME:MIN:VCORE,...       a gang with task groups; role=NAME is the pod's own
//	timeout, hard                  what ends a gang's start
//	require=LABEL, prefer=LABEL    the labels in which a gang's nodes agree
//
// In a cluster every pod also asks for 1 of the resource pods. Scripts leave that out, to keep
// their output short. The drivers' share and a gang's total count on it, so their scripts give it.
package enginetest
