package v1

import "time"

// WindowList is a page of windows, the next to open first, and those that are over last.
type WindowList struct {
	Paging
	Items []Window `json:"items"`
}

// Window is a time for which nodes are set aside.
type Window struct {
	Name string `json:"name"`
	// Queue is the one that it is for. A window for maintenance has none.
	Queue string `json:"queue,omitempty"`
	// State is Planned, Draining, Open or Over. While it is Draining, only work that should end in time starts on its nodes.
	State string `json:"state"`
	// Drains, Start and End are of the time that is open or next, or else of the last.
	Drains time.Time `json:"drains"`
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	Weekly bool      `json:"weekly"`
	Evicts bool      `json:"evicts"`
	Nodes  int       `json:"nodes"`
	// Others counts the pods on its nodes that it is not for, without other schedulers' and trusted DaemonSets'.
	Others int `json:"others"`
}
