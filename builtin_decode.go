package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// No argument is ignored: whatever a signature does not name is an error, and so is a value that its field's
// type or tags rule out. These tags are known:
//
//	enum:"left right"   one of these words, in any case; the field gets it as the tag spells it
//	initials:"true"     a word's first letter will do as well
//	range:"1 10"        a number from the first to the second

// An argumentError says that a call was refused for its arguments, before it did anything.
type argumentError struct{ error }

func argumentErrorf(format string, args ...any) error {
	return argumentError{fmt.Errorf(format, args...)}
}

// An argumentDecoder is a type that a script may write in several ways.
type argumentDecoder interface {
	decodeArgument(name string, raw json.RawMessage) error
}

// commonArguments mean the same in every signature, and go to the call itself.
type commonArguments struct {
	Target *indexOrPoint `json:"target"`
	Index  *elementIndex `json:"index"`
	Force  bool          `json:"force"`
	// A signature's "timeout" stands for both of these. They differ only in what 0 means.
	Timeout   *float64 `json:"timeout" range:"0 1e15"`   // Playwright's, where it is no limit
	TimeoutMS *float64 `json:"timeoutMs" range:"0 1e15"` // the vendor's, where it is no wait
}

// decode fills in the call's arguments, its target and its timeout.
// The text is a JSON object from each argument's position to its value. It lacks those that are undefined,
// which count includes.
func (c *call) decode(text string, count int) error {
	var byPosition map[int]json.RawMessage
	if err := json.Unmarshal([]byte(text), &byPosition); err != nil {
		return argumentErrorf("the arguments cannot be read: %w", err)
	}
	if c.op.signature.startsWithOptionalIndex() {
		byPosition = withIndexFirst(byPosition, count)
	}
	named, err := c.op.signature.nameArguments(byPosition)
	if err != nil {
		return err
	}

	var common commonArguments
	own := reflect.New(c.op.function.arguments)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		into := own.Elem()
		if _, isOwn := fieldsOf(into.Type())[name]; !isOwn {
			into = reflect.ValueOf(&common).Elem()
		}
		if err := decodeField(into, name, named[name]); err != nil {
			return err
		}
	}
	c.arguments = own.Interface()
	return c.takeCommonArguments(common)
}

func (c *call) takeCommonArguments(common commonArguments) error {
	switch {
	case common.Target != nil:
		c.target = target(*common.Target)
	case common.Index != nil:
		c.target.Index = (*int)(common.Index)
	default:
		c.target.Steps = c.self.Steps
	}
	c.target.Force = common.Force

	switch {
	case common.Timeout != nil && common.TimeoutMS != nil:
		return argumentErrorf("timeout and timeoutMs are two names for one option, so give only one")
	case common.TimeoutMS != nil:
		c.timeout = new(fromMilliseconds(*common.TimeoutMS))
	case common.Timeout != nil && *common.Timeout == 0:
		c.timeout = new(fromMilliseconds(maxMS))
	case common.Timeout != nil:
		c.timeout = new(fromMilliseconds(*common.Timeout))
	}
	return nil
}

// nameArguments matches arguments to parameters, and takes the options out of their objects.
func (s signature) nameArguments(byPosition map[int]json.RawMessage) (map[string]json.RawMessage, error) {
	for position, raw := range byPosition {
		if position >= len(s.parameters) && !isNull(raw) {
			return nil, argumentErrorf("it takes no argument number %d, but got %s", position+1, describeJSON(raw))
		}
	}
	named := map[string]json.RawMessage{}
	for position, p := range s.parameters {
		raw := byPosition[position]
		switch {
		case raw == nil && !p.optional:
			return nil, argumentErrorf("%s is missing", p.name)
		case raw == nil, p.name == "" && isNull(raw):
		case p.options != nil && isPlainObject(raw):
			if err := p.nameOptions(raw, named); err != nil {
				return nil, err
			}
		case p.name == "":
			return nil, argumentErrorf("argument number %d must be an object of options, not %s",
				position+1, describeJSON(raw))
		case isNull(raw) && !p.optional && !slices.Contains(nullableParameters, p.name):
			return nil, argumentErrorf("%s must not be null", p.name)
		default:
			named[p.name] = raw
		}
	}
	return named, nil
}

// nullableParameters have to be given, but may be null: selectOption(null) chooses nothing.
var nullableParameters = []string{"values"}

func (p parameter) nameOptions(raw json.RawMessage, named map[string]json.RawMessage) error {
	known := p.options
	if slices.Contains(known, "timeout") {
		known = append(slices.Clone(known), "timeoutMs")
	}
	options, err := decodeObject(raw, known)
	for name, value := range options {
		if named[name] != nil {
			return argumentErrorf("%s is given twice", name)
		}
		named[name] = value
	}
	return err
}

// withIndexFirst brings (text), (text, options) and (text, index) into the form (index, text, options).
// The vendor's apps and its earlier tabs take those forms, so public scripts have all of them.
func withIndexFirst(byPosition map[int]json.RawMessage, count int) map[int]json.RawMessage {
	first := byPosition[0]
	textIsFirst := isString(first) || first != nil && count == 1
	if !textIsFirst {
		return byPosition
	}
	moved := map[int]json.RawMessage{}
	for position, raw := range byPosition {
		moved[position+1] = raw
	}
	if isNumber(byPosition[1]) {
		moved = maps.Clone(byPosition)
		moved[0], moved[1] = byPosition[1], first
	}
	return moved
}

// decodeObject splits an object into its members, all of which have to be known.
func decodeObject(raw json.RawMessage, known []string) (map[string]json.RawMessage, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(raw, &members); err != nil {
		return nil, argumentError{err}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(known, name) {
			return nil, argumentErrorf("there is no option %s%s",
				jsonString(name, maxQuotedArgument), didYouMean(name, known))
		}
	}
	return members, nil
}

var fieldCache sync.Map // from a struct's type to its fields by name

// fieldsOf returns a struct's fields by their names in a script.
func fieldsOf(structType reflect.Type) map[string]reflect.StructField {
	if cached, ok := fieldCache.Load(structType); ok {
		return cached.(map[string]reflect.StructField)
	}
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(structType) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field
		}
	}
	fieldCache.Store(structType, fields)
	return fields
}

func decodeField(object reflect.Value, name string, raw json.RawMessage) error {
	field := fieldsOf(object.Type())[name]
	return decodeValue(object.FieldByIndex(field.Index), name, field.Tag, raw)
}

// decodeInto decodes raw strictly into what pointer points to.
func decodeInto(pointer any, name string, raw json.RawMessage) error {
	return decodeValue(reflect.ValueOf(pointer).Elem(), name, "", raw)
}

func decodeValue(into reflect.Value, name string, tags reflect.StructTag, raw json.RawMessage) error {
	if decoder, ok := reflect.TypeAssert[argumentDecoder](into.Addr()); ok {
		return decoder.decodeArgument(name, raw)
	}
	if isNull(raw) {
		return nil // as if it were left out
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return decodeValue(into.Elem(), name, tags, raw)
	case reflect.Struct:
		return decodeStruct(into, name, raw)
	case reflect.Slice:
		return decodeList(into, name, tags, raw)
	}
	if json.Unmarshal(raw, into.Addr().Interface()) != nil {
		return wrongType(name, describeKind(into.Kind()), raw)
	}
	if words := tags.Get("enum"); words != "" {
		return decodeEnum(into, name, strings.Fields(words), tags.Get("initials") != "")
	}
	if bounds := tags.Get("range"); bounds != "" {
		return checkRange(into, name, bounds)
	}
	return nil
}

func decodeStruct(into reflect.Value, name string, raw json.RawMessage) error {
	if !isPlainObject(raw) {
		return wrongType(name, "an object", raw)
	}
	members, err := decodeObject(raw, slices.Sorted(maps.Keys(fieldsOf(into.Type()))))
	if err != nil {
		return err
	}
	for _, member := range slices.Sorted(maps.Keys(members)) {
		if err := decodeField(into, member, members[member]); err != nil {
			return err
		}
	}
	return nil
}

// decodeList also takes one item for a list of it.
func decodeList(into reflect.Value, name string, tags reflect.StructTag, raw json.RawMessage) error {
	items := []json.RawMessage{raw}
	if raw[0] == '[' {
		items = nil
		if err := json.Unmarshal(raw, &items); err != nil {
			return argumentError{err}
		}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if isNull(item) {
			return argumentErrorf("%s has a null or undefined item", name)
		}
		if err := decodeValue(into.Index(i), name, tags, item); err != nil {
			return err
		}
	}
	return nil
}

func decodeEnum(into reflect.Value, name string, words []string, takesInitials bool) error {
	given := into.String()
	for _, word := range words {
		if strings.EqualFold(given, word) || takesInitials && strings.EqualFold(given, word[:1]) {
			into.SetString(word)
			return nil
		}
	}
	return argumentErrorf("unknown %s %s (it can be %s)%s",
		name, jsonString(given, maxQuotedArgument), strings.Join(words, ", "), didYouMean(given, words))
}

func checkRange(number reflect.Value, name, bounds string) error {
	lowest, highest, _ := strings.Cut(bounds, " ")
	low, _ := strconv.ParseFloat(lowest, 64)
	high, _ := strconv.ParseFloat(highest, 64)
	if given := number.Convert(reflect.TypeFor[float64]()).Float(); given < low || given > high {
		return argumentErrorf("%s must be from %s to %s, not %v", name, lowest, highest, given)
	}
	return nil
}

// maxQuotedArgument is how many bytes of an argument an error shows.
const maxQuotedArgument = 80

func wrongType(name, wanted string, raw json.RawMessage) error {
	return argumentErrorf("%s must be %s, not %s", name, wanted, describeJSON(raw))
}

func describeKind(kind reflect.Kind) string {
	switch kind {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	case reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

// describeJSON names a script's value in an error. It does not quote text, which could be a password in the
// wrong place.
func describeJSON(raw json.RawMessage) string {
	tagged, isTagged := asTagged(raw)
	switch {
	case isTagged && tagged.Tag == tagHandle:
		return "a " + string(tagged.Kind)
	case isTagged && (tagged.Tag == tagFunction || tagged.Tag == tagRegExp):
		return "a " + tagged.Tag
	case isTagged:
		return shortLine(tagged.Tag, maxQuotedArgument)
	case isString(raw):
		return "text"
	}
	return shortLine(string(raw), maxQuotedArgument)
}

const tagPrefix = `{"$cuad":`

func asTagged(raw json.RawMessage) (tagged taggedValue, ok bool) {
	ok = bytes.HasPrefix(raw, []byte(tagPrefix)) && json.Unmarshal(raw, &tagged) == nil
	return tagged, ok
}

func isNull(raw json.RawMessage) bool   { return string(raw) == "null" }
func isString(raw json.RawMessage) bool { return len(raw) > 0 && raw[0] == '"' }

func isNumber(raw json.RawMessage) bool {
	return len(raw) > 0 && (raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9')
}

func isPlainObject(raw json.RawMessage) bool {
	return len(raw) > 0 && raw[0] == '{' && !bytes.HasPrefix(raw, []byte(tagPrefix))
}
