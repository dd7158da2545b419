package write

import (
	"context"
	"errors"
	"fmt"
	"slices"

	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	resourceclient "k8s.io/client-go/kubernetes/typed/resource/v1"
	"k8s.io/client-go/util/retry"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Claim is the Preparer that writes the allocation of one pod's own resource claim.
type Claim struct {
	Client kubernetes.Interface
	Pod    *ledger.PodSpec
	// Object is the claim as it was last seen, with the allocation that it is to get. If Err is set there is none, and the pre-bind fails.
	Object *resourceapi.ResourceClaim
	Err    error
	// Written is told of each new status, on any goroutine, sooner than a watch would be.
	Written func(*resourceapi.ResourceClaim)

	reserved *resourceapi.ResourceClaim // as it was written
}

// Prepares implements Preparer.
func (*Claim) Prepares() bool { return true }

// PreBind implements Preparer.
func (c *Claim) PreBind(ctx context.Context) error {
	if c.Err != nil {
		return c.Err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	claims := c.Client.ResourceV1().ResourceClaims(c.Object.Namespace)
	known := *c.Object
	known.Status.Allocation = nil
	latest := known.DeepCopy()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if latest == nil {
			latest, err = claims.Get(ctx, known.Name, metav1.GetOptions{})
		}
		if err == nil {
			err = c.allocate(ctx, claims, latest)
		}
		latest = nil
		return err
	})
	if err != nil {
		return fmt.Errorf("allocate resource claim %s: %w", known.Name, err)
	}
	return nil
}

func (c *Claim) allocate(ctx context.Context, claims resourceclient.ResourceClaimInterface, claim *resourceapi.ResourceClaim) (err error) {
	if claim.UID != c.Object.UID || claim.DeletionTimestamp != nil || claim.Status.Allocation != nil {
		return errors.New("it has been deleted or allocated meanwhile")
	}
	// The finalizer has Kubernetes release the claim after its pod.
	if !slices.Contains(claim.Finalizers, resourceapi.Finalizer) {
		claim.Finalizers = append(claim.Finalizers, resourceapi.Finalizer)
		claim, err = claims.Update(ctx, claim, metav1.UpdateOptions{})
		if err != nil {
			return err
		}
	}
	claim.Status.Allocation = c.Object.Status.Allocation.DeepCopy()
	claim.Status.Allocation.AllocationTimestamp = new(metav1.Now())
	claim.Status.ReservedFor = append(claim.Status.ReservedFor, resourceapi.ResourceClaimConsumerReference{Resource: "pods", Name: c.Pod.Name, UID: types.UID(c.Pod.UID)})
	claim, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	if err != nil {
		return err
	}
	c.reserved = claim
	c.Written(claim)
	return nil
}

// Unreserve implements Preparer. If the claim cannot be released, the pod is tried again where its devices are.
func (c *Claim) Unreserve(ctx context.Context) {
	if c.reserved == nil {
		return
	}
	claim := c.reserved.DeepCopy()
	claim.Status = resourceapi.ResourceClaimStatus{}
	if released, err := c.Client.ResourceV1().ResourceClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{}); err == nil {
		c.Written(released)
	}
}
