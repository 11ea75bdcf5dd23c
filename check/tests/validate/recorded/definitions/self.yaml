# The type of `self` for the rules in rules.tsv.
type: object
properties:
  s: {type: string, maxLength: 100}
  t: {type: string, maxLength: 30}
  text: {type: string}
  choice: {type: string, enum: [a, abcdefghijklmnopqrstuvwxyz]}
  i: {type: integer}
  d: {type: number}
  b: {type: boolean}
  bytes: {type: string, format: byte, maxLength: 500}
  blob: {type: string, format: byte}
  span: {type: string, format: duration}
  day: {type: string, format: date}
  time: {type: string, format: date-time}
  port: {x-kubernetes-int-or-string: true}
  shortPort: {x-kubernetes-int-or-string: true, maxLength: 50}
  free: {x-kubernetes-preserve-unknown-fields: true}
  frees: {type: array, items: {x-kubernetes-preserve-unknown-fields: true}}
  open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: integer}}}
  bare: {type: object, x-kubernetes-preserve-unknown-fields: true}
  any: {type: object, additionalProperties: true}
  namespace: {type: string, maxLength: 5}
  a-b: {type: integer}
  a__b: {type: integer}
  maybe: {type: string, nullable: true, maxLength: 5}
  ints: {type: array, maxItems: 70, items: {type: integer}}
  names: {type: array, maxItems: 20, items: {type: string, maxLength: 60}}
  grid: {type: array, maxItems: 6, items: {type: array, maxItems: 9, items: {type: string, maxLength: 40}}}
  manyInts: {type: array, items: {type: integer}}
  manyFlags: {type: array, items: {type: boolean}}
  manyTexts: {type: array, items: {type: string}}
  manySpans: {type: array, items: {type: string, format: duration}}
  manyDays: {type: array, items: {type: string, format: date}}
  manyTimes: {type: array, items: {type: string, format: date-time}}
  manyPorts: {type: array, items: {x-kubernetes-int-or-string: true}}
  manyPairs:
    type: array
    items:
      type: object
      required: [key, value, flag]
      properties: {key: {type: string}, value: {type: integer}, flag: {type: boolean, default: true}}
  manyLabels: {type: object, additionalProperties: {type: string, maxLength: 3}}
  labels: {type: object, maxProperties: 15, additionalProperties: {type: string, maxLength: 80}}
  o: {type: object, properties: {name: {type: string, maxLength: 200}, tags: {type: array, maxItems: 8, items: {type: string, maxLength: 25}}}}
  p: {type: object, properties: {name: {type: string, maxLength: 200}, tags: {type: array, maxItems: 8, items: {type: string, maxLength: 25}}}}
  rows:
    type: array
    maxItems: 12
    items: {type: object, properties: {name: {type: string, maxLength: 90}, size: {type: integer}, tags: {type: array, maxItems: 7, items: {type: string, maxLength: 25}}}}
  inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  named:
    type: object
    x-kubernetes-embedded-resource: true
    properties: {kind: {type: string, maxLength: 10}, metadata: {type: object, properties: {name: {type: string, maxLength: 10}, namespace: {type: string}}}}
  whole:
    type: object
    x-kubernetes-embedded-resource: true
    properties:
      apiVersion: {type: string}
      kind: {type: string, maxLength: 10}
      metadata: {type: object, properties: {name: {type: string, maxLength: 10}, generateName: {type: string}, namespace: {type: string}}}
