-- The constructors and queries of SQL/JSON, and assignment to a part of a jsonb.
CREATE TABLE bill (id int, note text, doc jsonb);
INSERT INTO bill VALUES
  (1, 'x', '{"total": 12.345, "paid": true, "tags": ["a", "b"], "lines": [{"id": 7, "taxes": [1, 2]}, {"id": "eight"}]}'),
  (2, NULL, '{"total": "n/a", "tags": ["c"], "lines": []}'), (3, 'z', NULL);
SELECT JSON_OBJECT('id': id, 'note' VALUE note), JSON_OBJECT('note': note ABSENT ON NULL RETURNING jsonb), JSON_OBJECT('b': doc -> 'tags', 'a': 1),
       JSON_OBJECT('raw': '[1,2]' FORMAT JSON RETURNING text), JSON_OBJECT() FROM bill ORDER BY id;
SELECT JSON_ARRAY(id, note), JSON_ARRAY(id, note NULL ON NULL), JSON_ARRAY(), JSON_ARRAY(SELECT note FROM bill b WHERE b.id <= bill.id ORDER BY id) FROM bill ORDER BY id;
SELECT JSON_ARRAYAGG(note ORDER BY id DESC) FROM bill;
SELECT JSON_ARRAYAGG(note NULL ON NULL RETURNING jsonb) FILTER (WHERE id > 1),
       JSON_OBJECTAGG(id: note), JSON_OBJECTAGG(id: doc -> 'total' ABSENT ON NULL) FROM bill;
SELECT id, JSON_ARRAYAGG(id) OVER (ORDER BY id ROWS 1 PRECEDING), JSON_OBJECTAGG(id: note) OVER (ORDER BY id) FROM bill ORDER BY id;
SELECT JSON('{"a":  1}'), JSON_SCALAR(1.50), JSON_SCALAR('a'), JSON_SCALAR(date '2024-01-02'), JSON_SERIALIZE('[1,  2]' RETURNING varchar(9));
SELECT pg_typeof(JSON_ARRAY(1)), pg_typeof(JSON_ARRAY(doc)), JSON_OBJECT('b': doc -> 'tags', 'a': 1 RETURNING text), JSON_OBJECT('b': doc -> 'tags', 'a': 1 RETURNING json) FROM bill WHERE id = 2;
SELECT JSON_VALUE(doc, '$.total'), JSON_VALUE(doc, '$.total' RETURNING numeric(5,1) DEFAULT -1 ON ERROR), JSON_VALUE(doc, '$.paid' RETURNING bool DEFAULT false ON EMPTY),
       JSON_VALUE(doc, '$.tags[*]'), JSON_VALUE(doc, '$.tags[$i]' PASSING id - 1 AS i) FROM bill WHERE id < 3 ORDER BY id;
SELECT JSON_QUERY(doc, '$.tags[*]'), JSON_QUERY(doc, '$.tags[*]' WITH WRAPPER), JSON_QUERY(doc, '$.tags[*]' WITH CONDITIONAL WRAPPER),
       JSON_QUERY(doc, '$.tags' RETURNING text[]), JSON_QUERY(doc, '$.tags[0]' RETURNING text OMIT QUOTES), JSON_QUERY(doc, '$.none' EMPTY ARRAY ON EMPTY) FROM bill WHERE id < 3 ORDER BY id;
SELECT JSON_VALUE(doc, '$.a' DEFAULT 'none' ON EMPTY), JSON_QUERY(doc, '$' EMPTY ON ERROR) FROM bill WHERE id = 3;
SELECT JSON_EXISTS(doc, '$.paid'), JSON_EXISTS(doc, 'strict $.paid' UNKNOWN ON ERROR) FROM bill ORDER BY id;
CREATE VIEW line AS SELECT b.id AS bill, t.* FROM bill b, JSON_TABLE(doc, '$' PASSING id AS own COLUMNS (
  NESTED '$.lines[*]' COLUMNS (n FOR ORDINALITY, id int, NESTED '$.taxes[*]' COLUMNS (tax int PATH '$')),
  total numeric(5,1), paid bool EXISTS, own int PATH '$own', tags jsonb,
  NESTED '$.tags[*]' COLUMNS (tag char(2) PATH '$'))) t;
SELECT * FROM line ORDER BY bill, n, tax, tag;
SELECT * FROM JSON_TABLE('[1, {"a": 2}]', 'strict $[*].a' COLUMNS (a int PATH '$'));
SELECT * FROM JSON_TABLE('[1, {"a": 2}]', 'strict $[*].a' COLUMNS (a int PATH '$') ERROR ON ERROR);
SELECT * FROM JSON_TABLE('{}', '$' COLUMNS (a int ERROR ON EMPTY));
SELECT * FROM JSON_TABLE('{}', '$' COLUMNS (a int, NESTED '$' COLUMNS (a int)));
SELECT JSON_VALUE('[1]', '$' ERROR ON ERROR);
SELECT JSON_VALUE('"x"', '$' RETURNING int ERROR ON ERROR);
SELECT JSON_VALUE('1', '$' EMPTY ARRAY ON ERROR);
SELECT JSON_QUERY('[1, 2]', '$[*]' ERROR ON ERROR);
SELECT JSON_QUERY('1', '$' WITH WRAPPER OMIT QUOTES);
SELECT JSON_OBJECT(NULL: 1);
SELECT JSON_ARRAY(SELECT 1, 2);
UPDATE bill SET doc['total'] = '0', doc['tags'][3] = '"d"', doc['new']['list'][1] = NULL RETURNING doc - 'lines';
UPDATE bill SET doc['tags'][-1] = to_jsonb(id) WHERE id = 1 RETURNING doc['tags'];
UPDATE bill SET doc['tags'][-9] = '1';
UPDATE bill SET doc['total']['cents'] = '1';
UPDATE bill SET doc[note] = '1';
UPDATE bill SET doc['a'] = 1;
DROP VIEW line;
DROP TABLE bill;
