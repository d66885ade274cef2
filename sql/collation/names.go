package collation

import (
	"cmp"
	"strings"
	"sync"

	"golang.org/x/text/language"
)

// DefaultOID is the OID of the collation "default".
const DefaultOID = 100

// firstLocaleOID numbers the collations of languages. Nothing stores these numbers.
const firstLocaleOID = 12359

// C orders by bytes, and knows only the letters of ASCII.
var C = &Collation{OID: 950, Name: "C", Provider: Libc, Locale: "C"}

// locales lists the languages whose order the library knows, each with its usual regions.
var locales = strings.Fields(`
	af-ZA ar-EG ar-SA be-BY bg-BG ca-ES cs-CZ cy-GB da-DK de-AT de-BE de-CH de-DE de-LU el-GR
	en-AU en-CA en-GB en-HK en-IE en-IN en-NZ en-PH en-SG en-US en-ZA es-AR es-CL es-CO es-ES es-MX es-PE es-US
	et-EE eu-ES fa-IR fi-FI fr-BE fr-CH fr-FR fr-LU ga-IE gl-ES he-IL hi-IN hr-HR hu-HU hy-AM id-ID is-IS
	it-CH it-IT ja-JP ka-GE kk-KZ ko-KR lt-LT lv-LV mk-MK ms-MY nb-NO nl-BE nl-NL nn-NO pl-PL pt-BR pt-PT
	ro-RO ru-RU sk-SK sl-SI sq-AL sv-FI sv-SE sw-KE th-TH tr-TR uk-UA vi-VN zh-CN`)

// All returns every collation but the default. The caller must not change the list.
var All = sync.OnceValue(func() []*Collation {
	list := []*Collation{
		{OID: 811, Name: "pg_c_utf8", Provider: Builtin, Locale: "C.UTF-8", casing: simpleCase},
		C,
		{OID: 951, Name: "POSIX", Provider: Libc, Locale: "POSIX"},
		{OID: 962, Name: "ucs_basic", Provider: Builtin, Locale: "C"},
		{OID: 963, Name: "unicode", Provider: ICU, Locale: "und", linguistic: true, casing: fullCase},
		{OID: 6411, Name: "pg_unicode_fast", Provider: Builtin, Locale: "PG_UNICODE_FAST", casing: fullCase},
		{OID: firstLocaleOID, Name: "C.utf8", Provider: Libc, Locale: "C.utf8", casing: simpleCase},
	}
	add := func(name string, provider Provider, locale, tag string) {
		c := &Collation{
			OID: list[len(list)-1].OID + 1, Name: name, Provider: provider, Locale: locale,
			language: language.MustParse(tag), linguistic: true, casing: simpleCase,
		}
		if provider == ICU {
			c.casing = fullCase
		}
		list = append(list, c)
	}
	add("und-x-icu", ICU, "und", "und")
	previous := ""
	for _, tag := range locales {
		base, region, _ := strings.Cut(tag, "-")
		if base != previous {
			add(base+"-x-icu", ICU, base, base)
			previous = base
		}
		add(tag+"-x-icu", ICU, tag, tag)
		posix := base + "_" + region
		add(posix, Libc, posix+".utf8", tag)
		add(posix+".utf8", Libc, posix+".utf8", tag)
	}
	return list
})

var byName = sync.OnceValue(func() map[string]*Collation {
	names := map[string]*Collation{}
	for _, c := range All() {
		names[c.Name] = c
	}
	return names
})

// Named returns the collation of this name, or nil.
func Named(name string) *Collation { return byName()[name] }

// OfLocale returns the collation for a provider's locale, as CREATE DATABASE spells it, or nil.
func OfLocale(provider Provider, locale string) *Collation {
	spelled := strings.NewReplacer("utf-8", "utf8", "_", "-")
	wanted := spelled.Replace(strings.ToLower(locale))
	for _, c := range All() {
		own := spelled.Replace(strings.ToLower(c.Locale))
		if c.Provider == provider && strings.TrimSuffix(own, ".utf8") == strings.TrimSuffix(wanted, ".utf8") &&
			(own == wanted || c.linguistic) {
			return c
		}
	}
	return nil
}

var defaults sync.Map

// Default returns the collation "default" of a database that takes its order from one collation and
// its letters from another.
func Default(order, letters *Collation) *Collation {
	if order.OrdersByBytes() && letters.IsASCII() {
		return nil
	}
	order, letters = cmp.Or(order, C), cmp.Or(letters, C)
	key := [2]*Collation{order, letters}
	if known, ok := defaults.Load(key); ok {
		return known.(*Collation)
	}
	made, _ := defaults.LoadOrStore(key, &Collation{
		OID: DefaultOID, Name: "default", Provider: DatabaseDefault, Locale: letters.Locale,
		Order: order, Letters: letters,
		language: order.language, linguistic: order.linguistic, casing: letters.casing,
	})
	return made.(*Collation)
}
