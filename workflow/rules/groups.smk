rule pool:
    """Find the group's mask, check that its runs belong together, and stream them through a PCA."""
    input:
        runs=members,
        outdated=outdated("pool"),
    output:
        pooled=directory(work("pool")),
    params:
        step=step(
            "steps.group.pool",
            coverage=SETTINGS.group.coverage,
            keep=kept_axes(SETTINGS.largest_order),
        ),
    log:
        work("logs/pool/group.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule decompose_group:
    """Run the restarts on the group at one order, and score halves of the subjects."""
    input:
        pooled=rules.pool.output.pooled,
        outdated=outdated("decompose_group"),
    output:
        decomposition=directory(work("decompose_group/order-{order}")),
    params:
        step=step("steps.group.decompose_group", order=lambda w: ORDERS[w.order], ica=SETTINGS.ica),
    log:
        work("logs/decompose_group/order-{order}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule take_maps:
    """Take the maps of the setting `maps` in place of a decomposition."""
    input:
        runs=members,
        outdated=outdated("take_maps"),
    output:
        decomposition=directory(work("take_maps")),
    params:
        step=step(
            "steps.given.given_maps",
            maps=SETTINGS.maps,
            reads=lambda w: ANALYSIS.study.map_files,
            coverage=SETTINGS.group.coverage,
        ),
    log:
        work("logs/take_maps/group.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule regress:
    """Fit the group's maps to one run, by dual regression or GIG-ICA, and write the result."""
    input:
        prepared=lambda w: member(w.run),
        decomposition=group_decomposition,
        outdated=outdated("regress"),
    output:
        own=directory(work("regress/{result}/{run}")),
    wildcard_constraints:
        result=OF_GROUP,
    params:
        step=step(
            "steps.publish.publish_regression",
            run=run_of,
            group=lambda w: w.result,
            method=SETTINGS.group.subject_maps,
        ),
    log:
        work("logs/regress/{result}/{run}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule prior:
    """Learn how the runs' networks differ, or take that from the earlier results in `maps`."""
    input:
        decomposition=group_decomposition,
        runs=lambda w: [] if SETTINGS.maps else members(w),
        regressions=lambda w: [] if SETTINGS.maps else for_each_member(rules.regress.output.own)(w),
        outdated=outdated("prior"),
    output:
        prior=directory(work("prior/{result}")),
    params:
        step=step("steps.conclude.prior_of", maps=SETTINGS.maps, atlas=SETTINGS.atlas),
    log:
        work("logs/prior/{result}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule individual:
    """Estimate one run's own networks, and test whether it shows each."""
    input:
        prepared=lambda w: member(w.run),
        own=rules.regress.output.own,
        prior=rules.prior.output.prior,
        outdated=outdated("individual"),
    output:
        individual=directory(work("individual/{result}/{run}")),
    wildcard_constraints:
        result=OF_GROUP,
    params:
        step=step(
            "steps.publish.publish_individual",
            group=lambda w: w.result,
            threshold=SETTINGS.threshold,
            given=bool(SETTINGS.maps),
        ),
    log:
        work("logs/individual/{result}/{run}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule publish_group:
    """Threshold and describe the group's components, and write its maps, tables and stacks."""
    input:
        decomposition=unless_kept(group_decomposition),
        prior=unless_kept(lambda w: rules.prior.output.prior.format(result=w.result)),
        regressions=unless_kept(for_each_member(rules.regress.output.own)),
        individuals=unless_kept(for_each_member(rules.individual.output.individual)),
        realignments=unless_kept(lambda w: realigned_runs(ANALYSIS.study.group)),
        denoised=unless_kept(lambda w: denoised_runs(ANALYSIS.study.fed_runs)),
        outdated=outdated("publish_group"),
    output:
        summary=update(results("{result}_desc-ICA_decomposition.json")),
        metrics=report(update(results("{result}_desc-ICA_metrics.tsv")), category="Components"),
    wildcard_constraints:
        result=OF_GROUP,
    params:
        step=step(
            "steps.publish.publish_group",
            name=lambda w: w.result,
            runs=lambda w: ANALYSIS.study.group,
            excluded=lambda w: ANALYSIS.study.excluded,
            description=SETTINGS.description,
            maps=SETTINGS.maps,
            stacks=SETTINGS.group.stacks,
        ),
    log:
        work("logs/publish_group/{result}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)


rule publish_given:
    """Write one run's own version of the networks in `maps` as its result."""
    input:
        prepared=run_input(rules.prepare.output.prepared),
        realignments=lambda w: realigned_runs([run_of(w)]),
        decomposition=rules.take_maps.output.decomposition,
        prior=rules.prior.output.prior.format(result=GROUP),
        individual=lambda w: rules.individual.output.individual.format(result=GROUP, run=run_of(w).id),
        outdated=outdated("publish_given"),
    output:
        summary=update(results("{result}_desc-ICA_decomposition.json")),
        metrics=report(update(results("{result}_desc-ICA_metrics.tsv")), category="Components"),
    wildcard_constraints:
        result=OF_RUN if SETTINGS.maps else NEVER,
    params:
        step=step(
            "steps.publish.publish_given",
            run=lambda w: ANALYSIS.study.with_columns[w.result],
            maps=SETTINGS.maps,
            description=SETTINGS.description,
        ),
    log:
        work("logs/publish_given/{result}.log"),
    threads: cores
    resources:
        **REQUEST,
    run:
        execute(input, output, params, log, threads, resources)
