-- Format 1 recorded these indexes, and did not build them.
CREATE TABLE visit AS SELECT n AS id, n % 1000 AS guest, 'room ' || n % 900 AS room FROM generate_series(1, 9000) n;
CREATE INDEX by_guest ON visit (guest);
CREATE INDEX by_room ON visit (room, guest);
CREATE INDEX by_double ON visit ((id * 2));
DELETE FROM visit WHERE id % 7 = 0;
INSERT INTO visit VALUES (9001, 5, 'room 5'), (9002, NULL, NULL);
