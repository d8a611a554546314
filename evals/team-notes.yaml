# The body is useful, but the description gives no reason to load it.
should_trigger:
  - request: On which day do our releases go out?
    expect:
      - contains: Thursday
  - request: What is our release branch called?
    expect:
      - regex: '(?i)harbor'
should_not_trigger:
  - Who wrote Hamlet?
