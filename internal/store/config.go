package store

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/config"
)

// The text has the name that `allot config check` looks for in a manifest.
const (
	textFile  = "queues.yaml"
	aboutFile = "about.json"
)

// ConfigFormat is the record of the configuration in force.
var ConfigFormat = Format[Config]{ConfigMap: "allot-store-config", Version: 1, Encode: encodeConfig, Decode: decodeConfig}

// Config is the configuration that a leader had in force. It counts only while
// the administrator's ConfigMaps are refused.
type Config struct {
	// These four are its config.Source.
	Text      []byte            `json:"-"`
	ConfigMap string            `json:"configMap,omitempty"`
	Key       string            `json:"key"`
	Settings  map[string]string `json:"settings,omitempty"`

	Loaded  time.Time `json:"loaded"`
	Refused Refusal   `json:"refused,omitzero"`
	// Beside are the administrator's ConfigMaps that the leader saw last, refused or not.
	Beside []types.UID `json:"beside,omitempty"`
}

// Refusal says when a later configuration was first refused. The zero value is none.
type Refusal struct {
	Checksum string    `json:"checksum"`
	Time     time.Time `json:"time"`
}

// Or returns the refusal if it is of a source, and else a new one of that source.
func (r Refusal) Or(source config.Source, now time.Time) Refusal {
	if r.IsOf(source) {
		return r
	}
	return Refusal{checksum(source), now}
}

// IsOf reports whether the refusal is of a source.
func (r Refusal) IsOf(source config.Source) bool { return r.Checksum == checksum(source) }

func checksum(source config.Source) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s/%s\n%s", source.ConfigMap, source.Key, source.Text)))
}

// NewConfig returns the record of a source that is in force, given the administrator's ConfigMaps by name.
func NewConfig(source config.Source, loaded time.Time, refused Refusal, configMaps map[string]*v1.ConfigMap) *Config {
	settings := maps.Clone(source.Settings)
	maps.DeleteFunc(settings, func(key, _ string) bool { return strings.HasSuffix(key, ".yaml") }) // texts that are not in force
	return &Config{
		Text: source.Text, ConfigMap: source.ConfigMap, Key: source.Key, Settings: settings,
		Loaded: loaded, Refused: refused, Beside: uids(configMaps),
	}
}

func uids(configMaps map[string]*v1.ConfigMap) (found []types.UID) {
	for _, name := range config.ConfigMapNames {
		if configMap := configMaps[name]; configMap != nil {
			found = append(found, configMap.UID)
		}
	}
	return found
}

// Source returns the text in force, and where it was found.
func (c *Config) Source() config.Source {
	return config.Source{Text: c.Text, ConfigMap: c.ConfigMap, Key: c.Key, Settings: c.Settings}
}

// AsOf returns the latest time at which the configuration is known to have been in force.
func (c *Config) AsOf() time.Time {
	if c.Refused.Time.After(c.Loaded) {
		return c.Refused.Time
	}
	return c.Loaded
}

// StandIn loads the configuration in place of the administrator's ConfigMaps,
// or says why it may not stand in for them. The receiver may be nil.
func (c *Config) StandIn(configMaps map[string]*v1.ConfigMap) (*config.Loaded, error) {
	if c == nil {
		return nil, fmt.Errorf("ConfigMap %s has none", ConfigFormat.ConfigMap)
	}
	// What an earlier installation has left behind may admit anyone to anything.
	if !slices.ContainsFunc(uids(configMaps), func(uid types.UID) bool { return slices.Contains(c.Beside, uid) }) {
		return nil, fmt.Errorf("the one in ConfigMap %s is from before the present ConfigMaps were made", ConfigFormat.ConfigMap)
	}
	loaded, err := c.Source().Load()
	if err != nil {
		return nil, fmt.Errorf("the one in ConfigMap %s does not load in this release:\n%w", ConfigFormat.ConfigMap, err)
	}
	return loaded, nil
}

func encodeConfig(c *Config) (Files, error) {
	about, err := json.Marshal(c)
	return Files{textFile: c.Text, aboutFile: about}, err
}

func decodeConfig(files Files) (*Config, error) {
	// A text that is missing must not pass for an empty one, under which everyone may submit.
	text, found := files[textFile]
	if !found {
		return nil, errors.New("it lacks " + textFile)
	}
	c := &Config{Text: text}
	if err := json.Unmarshal(files[aboutFile], c); err != nil {
		return nil, fmt.Errorf("%s: %w", aboutFile, err)
	}
	return c, nil
}
