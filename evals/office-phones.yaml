# A skill in Korean: the phone extensions of two teams.
should_trigger:
  - request: 인사팀 내선 번호는?
    expect:
      - contains: 4102
  - request: 보안팀 내선 번호는?
    expect:
      - contains: 7755
should_not_trigger:
  - 안녕하세요!
