base: lua51
globals:
  assert:
    args:
      - type: any
      - type: any
        required: false
  vim:
    any: true
