name: skillsift
description: Measure the agent skills that a pull request changes, within a budget.
branding: {icon: filter, color: green}

inputs:
  model:
    description: The model, such as anthropic/claude-opus-5-5. Give its key in the step's env.
    required: true
  budget:
    description: The most that one run may spend, in dollars.
    required: true
  fail-on:
    description: The verdicts that fail the job. Add unmeasured to fail a changed skill that has no cases.
    default: worse,remove
  base:
    description: The commit or branch to compare with. By default, the one that the pull request merges into.
    default: ""
  working-directory:
    description: The folder to run in, which holds the skills and their cases.
    default: .

outputs:
  comment:
    description: The path of the Markdown that is in the job summary.
    value: ${{ steps.measure.outputs.comment }}
  results:
    description: The path of the folder that holds the run, with its page of answers.
    value: ${{ steps.measure.outputs.results }}

# Inputs reach the scripts only through env, so that no value is ever read as shell.
runs:
  using: composite
  steps:
    - name: Check the call
      id: check
      shell: bash
      env:
        MODEL: ${{ inputs.model }}
        BUDGET: ${{ inputs.budget }}
        HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
      run: |
        refuse() {
          printf '## No skill was measured\n\n%s\n' "$1" >> "$GITHUB_STEP_SUMMARY"
          echo "::error::$1"
          exit 2
        }
        if [ -z "$MODEL" ] || [ -z "$BUDGET" ]; then
          refuse "The inputs model and budget are both required."
        fi
        if [ -n "$HEAD_REPOSITORY" ] && [ "$HEAD_REPOSITORY" != "$GITHUB_REPOSITORY" ]; then
          refuse "This pull request is from a fork, whose cases must not run with your key. Read it, then push it to a branch of this repository."
        fi
        if ! command -v skillsift > /dev/null; then
          cd "$GITHUB_ACTION_PATH"
          source=$(find Cargo.* src templates profiles evals examples/guard skillsift.yaml -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
          echo "binary-key=skillsift-binary-$RUNNER_OS-$RUNNER_ARCH-$source" >> "$GITHUB_OUTPUT"
        fi

    - name: Restore skillsift
      id: binary
      if: steps.check.outputs.binary-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/skillsift/bin
        key: ${{ steps.check.outputs.binary-key }}

    - name: Build skillsift
      if: steps.check.outputs.binary-key != '' && steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: |
        rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        # Crates run code as they build, so they get none of the step's keys.
        for name in $(compgen -e); do
          case $name in *_KEY | *_TOKEN) unset "$name" ;; esac
        done
        cd "$GITHUB_ACTION_PATH"
        rustup toolchain install "$rust" --profile minimal
        cargo "+$rust" install --locked --no-default-features --path . --root "$RUNNER_TEMP/skillsift"

    - name: Save skillsift
      if: steps.check.outputs.binary-key != '' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/skillsift/bin
        key: ${{ steps.check.outputs.binary-key }}

    # Keys match by prefix. The bar, which no model's id holds, keeps gpt-5 apart from gpt-5-mini.
    - name: Restore the trials that are paid for
      id: trials
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/skillsift/home/cache
        key: skillsift-trials-${{ inputs.model }}|${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}
        restore-keys: skillsift-trials-${{ inputs.model }}|

    - name: Measure the changed skills
      id: measure
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MODEL: ${{ inputs.model }}
        BUDGET: ${{ inputs.budget }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASE: ${{ inputs.base }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
      run: |
        export PATH="$PATH:$RUNNER_TEMP/skillsift/bin" SKILLSIFT_HOME="$RUNNER_TEMP/skillsift/home"
        out=$(mktemp -d "$RUNNER_TEMP/skillsift-run.XXXXXX")

        # The event's base can be older than the one that was merged, and others' edits would be paid for.
        if [ -z "$BASE" ] && [ "$GITHUB_EVENT_NAME" = pull_request ] && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
          BASE=$(git cat-file commit HEAD | sed -n '2s/^parent //p')
        fi
        BASE=${BASE:-$PULL_REQUEST_BASE}
        if [ -z "$BASE" ]; then
          echo "::error::This is not a pull request, so the input base is required."
          exit 2
        fi
        # A checkout holds one commit. If the fetch fails, skillsift says what is missing.
        if ! git cat-file -e --end-of-options "$BASE^{commit}" 2> /dev/null &&
          git fetch --quiet --no-tags --depth=1 -- origin "$BASE"; then
          BASE=$(git rev-parse FETCH_HEAD)
        fi

        status=0
        skillsift run --baseline-ref="$BASE" --model="$MODEL" --budget="$BUDGET" \
          ${FAIL_ON:+"--fail-on=$FAIL_ON"} --results "$out/results" || status=$?
        if ! skillsift report --format markdown --results "$out/results" > "$out/comment.md" 2> /dev/null; then
          printf "## No skill was measured\n\nThe job's log says why.\n" > "$out/comment.md"
        fi
        cat "$out/comment.md" >> "$GITHUB_STEP_SUMMARY"
        printf 'comment=%s\nresults=%s\n' "$out/comment.md" "$out/results" >> "$GITHUB_OUTPUT"
        exit "$status"

    # A run that fails the gate, or is cancelled by a newer push, has been paid for too.
    - name: Save the trials
      if: always() && steps.trials.outputs.cache-primary-key != ''
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/skillsift/home/cache
        key: ${{ steps.trials.outputs.cache-primary-key }}
