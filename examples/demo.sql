-- About a second of work for libsqlite3: fill a table, index it, group it and join it with itself.
CREATE TABLE parcel(id INTEGER PRIMARY KEY, depot INTEGER, label TEXT);

WITH RECURSIVE number(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM number WHERE n < 400000)
INSERT INTO parcel SELECT n, n * 6151 % 997, printf('P-%07d', n * 48271 % 399989) FROM number;

CREATE INDEX parcel_label ON parcel(label);

SELECT 'parcels in the fullest depot: ' || max(parcels) FROM (SELECT count(*) AS parcels FROM parcel GROUP BY depot);
SELECT 'pairs with the same label: ' || count(*) FROM parcel a JOIN parcel b ON a.label = b.label AND a.id < b.id;
