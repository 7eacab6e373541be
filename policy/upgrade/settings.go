package upgrade

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"lonca.dev/lonca/policy/settings"
)

const editionKey = "defaults.edition"

func (m *merger) mergeSettings(was, now string) error {
	old, oldErr := settings.Values(was)
	shipped, shippedErr := settings.Values(now)
	own, ownErr := settings.Values(m.Files.Settings)
	if err := cmp.Or(oldErr, shippedErr, ownErr); err != nil {
		return err
	}
	for _, v := range shipped {
		if next, ok := m.mergeValue(find(old, v.Key), v, find(own, v.Key)); ok {
			m.Files.Settings = next.SetIn(m.Files.Settings)
		}
	}
	return nil
}

func find(values []settings.Value, key string) settings.Value {
	if i := slices.IndexFunc(values, func(v settings.Value) bool { return v.Key == key }); i >= 0 {
		return values[i]
	}
	return settings.Value{}
}

func same(a, b any) bool { return reflect.DeepEqual(a, b) }

// mergeValue returns what the setting own becomes, if it changes.
func (m *merger) mergeValue(old, shipped, own settings.Value) (settings.Value, bool) {
	_, isList := own.Decoded.([]any)
	switch {
	case same(old.Decoded, shipped.Decoded) || same(own.Decoded, shipped.Decoded):
		return own, false
	case shipped.Key == editionKey || own.Decoded == nil && isEmpty(shipped.Decoded): // neither changes what Lonca does
		return shipped, true
	case own.Decoded == nil:
		return shipped, m.adopts(Difference{Name: shipped.Key, About: shipped.About(), To: shipped.String()})
	case isList:
		return m.mergeList(old, shipped, own)
	}
	chosen := !same(own.Decoded, old.Decoded)
	d := Difference{Name: shipped.Key, About: shipped.About(), From: own.String(), To: shipped.String(), Kept: chosen}
	return shipped, m.adopts(d)
}

// isEmpty reports whether a setting with this value is as good as absent.
func isEmpty(decoded any) bool {
	if items, ok := decoded.([]any); ok {
		return len(items) == 0
	}
	return reflect.ValueOf(decoded).IsZero()
}

// mergeList adds the items that the default has gained, and removes those that it has lost.
func (m *merger) mergeList(old, shipped, own settings.Value) (settings.Value, bool) {
	has := func(list settings.Value, item any) bool {
		return slices.ContainsFunc(itemsOf(list), func(other any) bool { return same(item, other) })
	}
	d := Difference{Name: own.Key, About: shipped.About()}
	var removed, added []any
	for _, item := range itemsOf(own) {
		if has(old, item) && !has(shipped, item) {
			d.Removed = append(d.Removed, fmt.Sprint(item))
			removed = append(removed, item)
		}
	}
	for _, item := range itemsOf(shipped) {
		if !has(old, item) && !has(own, item) {
			d.Added = append(d.Added, fmt.Sprint(item))
			added = append(added, item)
		}
	}
	if d.Added == nil && d.Removed == nil {
		return own, false
	}
	return own.Revised(removed, added), m.adopts(d)
}

func itemsOf(list settings.Value) []any {
	items, _ := list.Decoded.([]any) // an absent list has none
	return items
}
