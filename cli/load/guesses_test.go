package load

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
)

type guess struct {
	flags         Command
	content, want string
}

func check(t *testing.T, guesses []guess, existing ...column) {
	t.Helper()
	for _, g := range guesses {
		read(t, g.flags, []string{saved(t, g.content)}, existing...).want(t, g.content, g.want)
	}
}

func TestLayouts(t *testing.T) {
	const stray = "id\tsize\n1\t\"wide\n2\t7\"\n"
	const aligned = "a   b\n1  2.5\n3    4\n"
	const comments = "# made by x\nid,n\n1,2\n# half, way\n3,4\n"
	check(t, []guess{
		{Command{}, stray, "line 2 opens a quote & --quotes none"},
		{Command{Quotes: "none"}, stray, "\n1\t\"wide\n2\t7\"\n$"},
		{Command{Quotes: "double"}, stray, "\n1\twide\\n2\\t7\n$"},
		{Command{}, "id,note\n1,\"one\ntwo, three\"\n", "\n1\tone\\ntwo, three\n$"},
		{Command{}, "id,size\n1,\"12\\\"\"\n2,\"a\\\\b\\c\"\n", "\n1\t12\"\n2\ta\\\\b\\\\c\n$ & backslash quotes"},
		{Command{}, "id,size\n" + strings.Repeat("1,x\n", 300) + "2,\"a \\\"b\\\" c\"\n",
			"line 302 & --quotes backslash"},
		{Command{}, "id,dir\n1,\"c:\\\"\n2,\"Rex\" the dog\n", "\n1\tc:\\\\\n2\t\"Rex\" the dog\n$"},
		{Command{}, "'id','name'\n1,'O''Hara, Pat'\n", "id bigint,name text,\n1\tO'Hara, Pat\n"},
		{Command{}, aligned, "--delimiter space"},
		{Command{Delimiter: "space"}, aligned, "a bigint,b numeric,\n1\t2.5\n3\t4\n"},
		{Command{}, "a^b\n1^x\n2^y\n", `separated by "^"`},
		{Command{}, "full name\nAnn Lee\nBo Ek\n", "full name text,\nAnn Lee\n"},
		{Command{}, "start time\n2024-03-25 10:00\n2024-03-26 11:00\n", "start time timestamp,"},
		{Command{}, "a;b,c\nd;e,f\n", `both ";" and ","`},
		{Command{NoHeader: true}, "1,5;2,5\n3,5;4,5\n", "\n1.5\t2.5\n"},
		{Command{}, "town\nAyr, UK\nGent, BE\n", "--delimiter none"},
		{Command{Delimiter: "none"}, "town\nAyr, UK\n", "\nAyr, UK\n"},
		{Command{}, "Towns, by size\ntown,land\nAyr,UK\n", "line 1 and line 2 could each be the header"},
		{Command{}, "Ayr,UK\nBath,UK\n", "--no-header"},
		{Command{}, "Report of May\n\nday,a,b,c\n2024-05-01,1,2\n2024-05-02,1\n2024-05-03,1,2,3,4\n",
			"line 4 has 3 fields"},
		{Command{}, "Ayr,UK\nGent,BE\n", "line 1 is taken for the header"},
		{Command{}, "id\tsong\n1\t\"Heroes\"\n2\t12\" mix\n", "those on line 3 are a part of the text"},
		{Command{}, "#id,n\n1,2\n", "#id bigint,"},
		{Command{}, "# one, two\nx,y\np,q\n", "--header-line"},
		{Command{}, comments, "line 4 seems to be a comment"},
		{Command{Comment: "#"}, comments, "id bigint,n bigint,\n1\t2\n3\t4\n$"},
		{Command{}, "\"n\"\t\"m\"\n\"a\"\t1\t2\n", "column_1 text,n bigint,m bigint, & row names"},
		{Command{}, "n\n1\n\"\"\n\n2\n", "\n1\n\\N\n2\n$ & 1 blank row"},
		{Command{}, "xmin,PAR1\n1,2\n", "xmin_2 bigint,par1 bigint,"},
		{Command{Sheet: "a"}, "n\n1\n", "not a workbook"},
		{Command{Delimiter: "ab"}, "n\n1\n", "--delimiter takes"},
		{Command{}, "n\n1\x00\n", "NUL"},
		{Command{}, "", "no rows"},
	})
}

func TestTotalsAndFooters(t *testing.T) {
	const rows = "item,n,m\na,10,1\nb,20,2\nc,31,4\n"
	check(t, []guess{
		{Command{}, rows + "All items,61,7\n", "line 5 seems to hold totals & --skip-last 1 "},
		{Command{}, rows + ",61,\n", "line 5 seems to hold totals"},
		{Command{}, rows + "Ukupno,61,7\n", "line 5 seems to hold totals"},
		{Command{}, rows + "Total,61,7\nMean,20.3,2.3\nSource: us,,\n", "line 5 seems to hold totals & --skip-last 3 "},
		{Command{}, rows + ",,\nUnaudited,,\n", "line 6 seems to be a footer"},
		{Command{SkipLast: new(0)}, rows + "Total,61,7\n", "Total\t61\t7\n & may hold totals"},
		{Command{SkipLast: new(2)}, rows + "Total,61,7\nend\n", "c\t31\t4\n$"},
		{Command{}, rows + "Total Care Ltd,5,3\nd,,\n", "d\t\\N\t\\N\n$"},
		{Command{}, "item,n\nAll ages,30\na,10\nb,20\n", "line 2 seems to hold totals & --data-line 3"},
		{Command{}, "item,n\na,1\nNorth Total,1\n" + strings.Repeat("b,2\n", 9),
			`"North Total" on line 3 may hold totals`},
		{Command{}, "item,n\na,1\nb,2\nc,3\n", "c\t3\n$"},
		{Command{}, "item,n\na,1\nSubtotal,1\n" + strings.Repeat("b,2\n", 9), `"Subtotal" on line 3 may hold totals`},
	})
}

func TestValues(t *testing.T) {
	const births = "born\n25/03/47\n14/07/82\n"
	const yearFirst = "d\n23/11/14\n23/11/19\n23/11/28\n"
	check(t, []guess{
		{Command{}, births, "1947 or 2047 & --century-start"},
		{Command{CenturyStart: 1930}, births, "\n1947-03-25\n1982-07-14\n & 1930 to 2029"},
		{Command{}, yearFirst, "year first & --date-order ymd"},
		{Command{DateOrder: "ymd"}, yearFirst, "\n2023-11-14\n"},
		{Command{DateOrder: "dmy"}, "d\n23-11-14\n", "\n2014-11-23\n"},
		{Command{}, "d\n99/12/31\n", "\n1999-12-31\n & year first"},
		{Command{}, "d\n23-11-14\n", "d text, & no known form"},
		{Command{}, "d\n2024-01-31\n2024-02-30\n", `d text, & widened to text for "2024-02-30"`},
		{Command{}, "d\n2024-01-31 10:00:00\n2024-01-31T10:00:00.5\n2024-01-31 24:61:00\n", `d text, & line 4`},
		{Command{}, "d\n3/25/2024   1:02 PM\n", "\n2024-03-25 13:02\n"},
		{Command{}, "a\tn\nx\t1.250\ny\t980\n", "--decimal"},
		{Command{}, "a,n\nx,1.250\ny,980\n", "--decimal"},
		{Command{}, "a,n\nx,1.251\ny,980\n", "\nx\t1.251\n & decimal point"},
		{Command{}, "a;n\nx;1.200,50 €\ny;-3 €\n", "\nx\t1200.50\ny\t-3\n & currency €"},
		{Command{}, "a,n\nx,\"$1,200\"\ny,$-3\n", "\nx\t1200\ny\t-3\n"},
		{Command{}, "a,n\nx,CHF 5\ny,7\n", "\nx\t5\ny\t7\n"},
		{Command{}, "a,n\nx,12.5%\ny,(3 %)\nz,0\n", "\nx\t12.5\ny\t-3\nz\t0\n & in percent"},
		{Command{}, "a,n\nx,$5\ny,€5\n", `n text, & "€5" on line 3 is not in the unit`},
		{Command{}, "a,n\nx,50%\ny,0.5\n", "n text,"},
		{Command{}, "day,ean,t\n20240325,4.00638E+12,3\n20240326,1,-9999\n",
			"may be dates & has rounded & a missing value"},
		{Command{}, "a,n\n1,5 kg\n", "n text, & the unit"},
		{Command{}, "a,n\n1,many\n2,2\n3,3\n", `n text, & widened to text for "many"`},
		{Command{}, "a,n\nx,.\ny,2\nz,NaN\n", `n numeric, & NULL for 1 like "." & "NaN" on line 4 is a value`},
		{Command{}, "a,n\n\\N,1\nx\\ty,2\n", "\n\\N\t1\nx\\\\ty\t2\n & NULL for \\N & keeps the backslash"},
		{Command{}, "\"a\",\"n\"\n\"NA\",1\n\"x\",2\nNA,3\n", "\nNA\t1\nx\t2\n\\N\t3\n & alone have no quotes"},
		{Command{}, "a,n\nNO,1\nNA,2\n", "\nNA\t2\n & keeps \"NA\""},
	})
	check(t, []guess{
		{Command{Decimal: "comma"}, "n;ok\n007;true\n1.250;NA\n", "\n007\ttrue\n1250\t\\N\n"},
		{Command{}, "took\n90\n", "has no unit"},
		{Command{}, "took,at\n90 min,2024-03-25 10:00\n", "90 min & time zone"},
		{Command{Text: []string{"n"}}, "n\n1\n", "kept as text"},
	}, column{name: "n", sqlType: "numeric"}, column{name: "ok", sqlType: "bool"},
		column{name: "took", sqlType: "interval"}, column{name: "at", sqlType: "timestamptz"})
}

func TestLegacyEncodings(t *testing.T) {
	for page, samples := range map[*charmap.Charmap][]string{
		charmap.Windows1252: {
			"Müller Straße Größe", "où fête hôtel crème Noël cœur août dû", "España Logroño ¿qué?",
			"São João informações irmã",
			"città così però", "Søren Århus Næstved", "Malmö Västerås", "l’été – 5 m³ ± 2 °C £5 «oui» Acme® nº 1ª",
		},
		charmap.Windows1250: {"Kraków Poznań", "Wałbrzych", "Dvořák", "Plzeň", "České Budějovice", "Győr", "Timişoara",
			"Bacău", "Košice Prešov Trenčín"},
		charmap.Windows1254: {"Diyarbakır", "Muğla"}, charmap.Windows1257: {"Klaipėda Šiaulių", "Liepāja Rīga"},
		charmap.Windows1253: {"Αθήνα"}, charmap.Macintosh: {"Zürich", "Orléans"},
		charmap.CodePage850: {"Köln", "Orléans"},
	} {
		for _, sample := range samples {
			want := "--encoding"
			if page == charmap.Windows1252 {
				want = "\t" + sample + "\n & is a guess"
			}
			content, _ := page.NewEncoder().String("id;town\n1;" + sample + "\n")
			read(t, Command{}, []string{saved(t, content)}).want(t, sample, want)
		}
	}
	check(t, []guess{
		{Command{}, "id,town\n1,Köln\n2,K\xF6ln\n", "line 3 is not UTF-8, though"},
		{Command{Encoding: "cp850"}, "id,town\n1,K\x94ln\n", "Köln"},
		{Command{Encoding: "utf-8"}, "id,town\n1,K\x94ln\n", "line 2 is not UTF-8"},
		{Command{Encoding: "klingon"}, "n\n1\n", "no known encoding"},
	})
}

// Lines, characters and quoted fields straddle the blocks in which a file is read.
func TestLongFile(t *testing.T) {
	var content, want strings.Builder
	content.WriteString("n,x,at,note\r\n")
	for i := range 30_000 {
		fmt.Fprintf(&content, "%d,-%d.5,2024-03-25 10:00:%02d,\"é€\r\n%[1]d\"\r\n", i, i, i%60)
		fmt.Fprintf(&want, "%d\t-%d.5\t2024-03-25 10:00:%02d\té€\\n%[1]d\n", i, i, i%60)
	}
	for footer, flags := range map[string]Command{"": {}, "\r\n": {}, "end": {SkipLast: new(1)}} {
		got := read(t, flags, []string{saved(t, content.String()+footer)})
		if got.String() != "n bigint,x numeric,at timestamp,note text,\n"+want.String() || !got.plain {
			t.Errorf("got %.300q, plain: %v", got, got.plain)
		}
	}
}

func TestWhatWouldChangeUnnoticed(t *testing.T) {
	const twoTables = "city,people\nOslo,2\nRome,4\n\nland,area\nNorway,385\n"
	check(t, []guess{
		{Command{}, "at,n\n2024-01-01 10:00:00.5,1\n2024-01-01 10:00:00.123456789,2\n", "rounded to 6 decimals"},
		{Command{}, "at,n\n10:00:00.1234567,1\n", "at time, & rounded to 6 decimals"},
		{Command{}, "lap,n\n12:34,1\n", "hours and minutes"},
		{Command{}, "host;ip\na;192.168.100.200\n", "ip text, & 192.168.100.200"},
		{Command{}, "name,n\na,1\nb,2\nc,7\nAverage,3.3\n", "line 5 seems to hold averages & --skip-last 1 "},
		{Command{}, twoTables, "line 5 seems to start another table & --data-line 2 "},
		{Command{DataLine: 2}, twoTables, "people text,"},
		{Command{}, "[1,2]\n[3,4]\n", "JSON value 1"},
	})
	check(t, []guess{{Command{}, "at\n2024-01-01 10:00:00.25\n", "rounded to 0 decimals"}},
		column{name: "at", sqlType: "timestamp", limited: true})
}
