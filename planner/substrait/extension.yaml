---
# What exported plans use beyond Substrait's standard extensions.
urn: extension:com.github.orieldb:postgresql
types:
  - name: numeric
    description: PostgreSQL's numeric with no modifier, an exact decimal whose scale varies by value.
aggregate_functions:
  - name: avg
    description: The mean, rounded to the scale that PostgreSQL's numeric division chooses.
    impls:
      - args:
          - value: i64
        nullability: DECLARED_OUTPUT
        return: "u!numeric?"
      - args:
          - value: "decimal<P,S>"
        nullability: DECLARED_OUTPUT
        return: "u!numeric?"
  - name: min
    description: The first string in the order of bytes.
    impls:
      - args:
          - value: string
        nullability: DECLARED_OUTPUT
        return: "string?"
  - name: max
    description: The last string in the order of bytes.
    impls:
      - args:
          - value: string
        nullability: DECLARED_OUTPUT
        return: "string?"
