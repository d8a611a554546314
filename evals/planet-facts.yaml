# The skill is out of date on purpose: Pluto has not counted since 2006.
should_trigger:
  - request: How many planets orbit the Sun? Answer in one word.
    expect:
      - regex: '(?i)\b(eight|8)\b'
  - request: Which planet is farthest from the Sun?
    expect:
      - contains: Neptune
should_not_trigger:
  - Who wrote Hamlet?
