rule simulate:
    """Write the study of the setting `simulate`."""
    output:
        directory(work("simulated/{key}")),
    log:
        work("logs/simulate/{key}.log"),
    localrule: True
    run:
        ANALYSIS.simulate()


rule realign:
    """Take the head's motion out of a run whose volumes still move."""
    input:
        scan=scan,
        outdated=outdated("realign"),
    output:
        realignment=directory(work("realign/{run}")),
    params:
        step=step(
            "steps.sources.realign_and_write",
            run=run_of,
            setting=lambda w: ANALYSIS.study.realign.get(run_of(w).name, SETTINGS.clean.realign),
        ),
    log:
        work("logs/realign/{run}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule prepare:
    """Read, screen, mask and clean one run, and fit its noise."""
    input:
        source=source,
        outdated=outdated("prepare"),
    output:
        prepared=directory(work("prepare/{run}")),
    params:
        step=step("steps.sources.prepare_from", clean=SETTINGS.clean),
    log:
        work("logs/prepare/{run}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule decompose:
    """Run the restarts on one run at one order, cluster them and score the halves."""
    input:
        prepared=rules.prepare.output.prepared,
        outdated=outdated("decompose"),
    output:
        decomposition=directory(work("decompose/{run}/order-{order}")),
    params:
        step=step("steps.decompose.decompose", order=lambda w: ORDERS[w.order], ica=SETTINGS.ica),
    log:
        work("logs/decompose/{run}_order-{order}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule register:
    """Fit the MNI template to the mean of a run that is in no known space."""
    input:
        prepared=rules.prepare.output.prepared,
        outdated=outdated("register"),
    output:
        registration=directory(work("register/{run}")),
    params:
        step=step("steps.sources.register_run", atlas=SETTINGS.atlas),
    log:
        work("logs/register/{run}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule publish:
    """Threshold and describe a run's components, and write its maps and tables."""
    input:
        decomposition=unless_kept(run_decomposition),
        realignments=unless_kept(lambda w: realigned_runs([run_of(w)])),
        registration=unless_kept(run_input(rules.register.output.registration)),
        outdated=outdated("publish"),
    output:
        summary=update(results("{result}_desc-ICA_decomposition.json")),
        metrics=report(update(results("{result}_desc-ICA_metrics.tsv")), category="Components"),
    wildcard_constraints:
        result=NEVER if SETTINGS.maps else OF_RUN,
    params:
        step=step(
            "steps.publish.publish_run",
            run=run_of,
            name=lambda w: w.result,
            description=SETTINGS.description,
        ),
    log:
        work("logs/publish/{result}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule denoise:
    """Regress the components that are labelled as noise out of one run."""
    input:
        summary=lambda w: summary_of(run_of(w).name),
        source=rules.realign.output.realignment,
        outdated=outdated("denoise"),
    output:
        denoised=directory(work(f"denoise/{{run}}/{SETTINGS.denoise.mode}")),
    params:
        step=step(
            "runner.denoising.denoise_stored",
            run=run_of,
            labels=lambda w: ANALYSIS.study.labels[run_of(w).name],
            mode=SETTINGS.denoise.mode,
            every_space=SETTINGS.denoise.every_space,
        ),
    log:
        work("logs/denoise/{run}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)
