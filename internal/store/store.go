// Package store keeps what outlives a restart, in ConfigMaps of allot's own.
//
// A record is one ConfigMap: a version under data, and some gzipped files under
// binaryData. A Format says how a value becomes files. A Record reads and writes
// one, and a Mirror keeps it equal to a value in memory, on a goroutine of its own.
//
// A record is loaded before it is written, and is written with the resource
// version that was loaded, because a Lease does not stop a late write. One that is
// damaged, or that a later release wrote, is never written.
//
// The chart makes each ConfigMap empty, and grants get and update on its name.
// It grants no create, which RBAC cannot limit to names: with that right the
// scheduler could make the ConfigMap that overrides the administrator's queues.
// So a new record needs a ConfigMap and a name in the chart, and a name in doctor's grants.
package store

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"
)

// Limits on a record.
const (
	// MaxStored is the most bytes of its gzipped files. The rest of a ConfigMap's 1 MiB is for the version.
	MaxStored = v1.MaxSecretSize - 16
	// MaxSize is the most bytes of its files, after gunzipping.
	MaxSize = 32 << 20
)

const (
	versionKey = "version"
	gzipSuffix = ".gz"
)

// The errors of a record that cannot be read, and of a value that cannot be stored.
var (
	ErrDamaged  = errors.New("it is damaged")
	ErrNewer    = errors.New("a later release of allot wrote it")
	ErrTooLarge = fmt.Errorf("the record would be larger than the limit of 1 MiB gzipped, or %d MiB plain", MaxSize>>20)
)

// Files are the contents of a record, by name.
type Files map[string][]byte

// Format says how one kind of value is stored.
type Format[T any] struct {
	// ConfigMap is the name of the record.
	ConfigMap string
	// Version rises only with a change that older releases would misread.
	Version int
	// Encode gives the same files for the same value.
	Encode func(*T) (Files, error)
	// Decode reads the files of this version, and of every earlier one.
	Decode func(Files) (*T, error)
}

// Read returns the value in a ConfigMap, or nil if that is nil or empty. Any error is ErrDamaged or ErrNewer.
func (f Format[T]) Read(configMap *v1.ConfigMap) (*T, error) {
	_, value, err := f.read(configMap)
	return value, err
}

// Check returns the error of Read.
func (f Format[T]) Check(configMap *v1.ConfigMap) error {
	_, err := f.Read(configMap)
	return err
}

func (f Format[T]) read(configMap *v1.ConfigMap) (Files, *T, error) {
	if configMap == nil || len(configMap.Data)+len(configMap.BinaryData) == 0 {
		return nil, nil, nil
	}
	version, err := strconv.Atoi(configMap.Data[versionKey])
	if err != nil || version < 1 {
		return nil, nil, fmt.Errorf("%w: it names no version", ErrDamaged)
	}
	if version > f.Version {
		return nil, nil, fmt.Errorf("%w: it has version %d, and this one reads up to %d", ErrNewer, version, f.Version)
	}
	files, err := unpack(configMap.BinaryData)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	value, err := f.Decode(files)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return files, value, nil
}

// zippers are used again, since each takes about a megabyte to make.
var zippers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func pack(files Files) (map[string][]byte, error) {
	packed := map[string][]byte{}
	plain := 0
	stored := 0
	zipper := zippers.Get().(*gzip.Writer)
	defer zippers.Put(zipper)
	for name, content := range files {
		var buffer bytes.Buffer
		zipper.Reset(&buffer)
		_, _ = zipper.Write(content) // A buffer takes every write.
		_ = zipper.Close()
		packed[name+gzipSuffix] = buffer.Bytes()
		plain += len(content)
		stored += buffer.Len()
	}
	if plain > MaxSize || stored > MaxStored {
		return nil, ErrTooLarge
	}
	return packed, nil
}

// unpack finds any damage by gzip's checksum.
func unpack(packed map[string][]byte) (Files, error) {
	files := Files{}
	room := MaxSize
	for _, key := range slices.Sorted(maps.Keys(packed)) {
		unzipper, err := gzip.NewReader(bytes.NewReader(packed[key]))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		content, err := io.ReadAll(io.LimitReader(unzipper, int64(room)+1))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		room -= len(content)
		if room < 0 {
			return nil, fmt.Errorf("gunzipped, it is larger than the limit of %d MiB", MaxSize>>20)
		}
		files[strings.TrimSuffix(key, gzipSuffix)] = content
	}
	return files, nil
}
