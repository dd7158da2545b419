package enginetest

import (
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// gpuName is the resource of the setting gpus. The setting gpu is a plain resource, which is neither divided nor packed.
const gpuName = "a/gpu"

func readGPUs(a *arguments) resource.List {
	amount, err := resource.Parse(gpuName, a.text("gpus", "0"))
	if err != nil {
		a.t.Fatal(err)
	}
	return resource.List{{Name: gpuName, Value: amount}}
}

// readDevices names a node's GPUs by their index, unless they are a device plugin's.
func readDevices(a *arguments, capacity resource.List) node.Devices {
	amount, _ := capacity.Get(gpuName)
	if a.flag("device-plugin") || amount == 0 {
		return node.Devices{}
	}
	devices := node.Devices{Resource: gpuName}
	for i := range amount / resource.Whole {
		devices.Names = append(devices.Names, strconv.FormatInt(i, 10))
	}
	return devices
}

func readAssignment(a *arguments) (devices node.Assignment) {
	for _, part := range a.list("devices") {
		device, amount, _ := strings.Cut(part, ":")
		devices = append(devices, node.Part{Device: device, Amount: int64(a.toNumber(amount))})
	}
	return devices
}

// sharedClaim is a claim on the first of a pod's devices, which other pods name too.
func sharedClaim(bearer string, others []string, devices node.Assignment) *ledger.SharedClaim {
	charge := resource.List{{Name: gpuName, Value: devices[0].Amount}}
	return &ledger.SharedClaim{Name: bearer, Charge: charge, Devices: devices[:1], Bearer: bearer, Users: append(others, bearer)}
}

func printAssignment(devices node.Assignment) (text string) {
	for _, part := range devices {
		text += " " + part.Device + ":" + strconv.FormatInt(part.Amount, 10)
	}
	return text
}
