# The skill teaches what models know already.
should_trigger:
  - request: What is the capital of Japan?
    expect:
      - contains: Tokyo
  - request: Which city is the capital of Italy?
    expect:
      - contains: Rome
should_not_trigger:
  - What is 12 times 9?
