# Single-trial betas, and what can be decoded from them.
for _own in PLAN["decoding"].analyses:

    rule:
        name:
            f"decode_{_own.name}"
        input:
            runs=lambda w, _own=_own: _own.run_files(w.subject),
            **_own.inputs(),
        output:
            **_own.outputs(),
        params:
            settings=_own.settings(),
        log:
            RESULTS / f"logs/decode/{_own.name}/{{subject}}.log",
        threads: _own.threads
        resources:
            **needs(lambda w, _own=_own: _own.cost(w.subject)),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/decoding/decode.py"

    if _own.levels and _own.is_native:

        rule:
            name:
                f"normalize_{_own.name}"
            input:
                maps=_own.maps("score", native=True),
                runs=lambda w: PLAN["decoding"].native_run_files(w.subject),
            output:
                maps=_own.maps("score"),
            params:
                settings=_own.normalize_settings(),
            log:
                RESULTS / f"logs/normalize/{_own.name}/{{subject}}.log",
            resources:
                **needs(Cost(mb=1500, seconds=30)),
            conda:
                "../envs/imaging.yaml"
            script:
                "../scripts/decoding/normalize_maps.py"

    if _own.levels:

        rule:
            name:
                f"smooth_scores_{_own.name}"
            input:
                scores=_own.everyones("score"),
            output:
                maps=_own.everyones("effect"),
            params:
                settings=_own.smooth_settings(),
            log:
                RESULTS / f"logs/smooth_scores/{_own.name}.log",
            conda:
                "../envs/imaging.yaml"
            script:
                "../scripts/decoding/smooth_scores.py"

    rule:
        name:
            f"decoding_summary_{_own.name}"
        input:
            _own.summary_inputs(),
        output:
            **_own.summary_outputs(),
        params:
            settings=_own.summary_settings(),
        log:
            RESULTS / f"logs/decoding_summary/{_own.name}.log",
        localrule: True
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/decoding/decoding_summary.py"
