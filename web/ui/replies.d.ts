// The members of the API's replies that the page reads. /openapi.json describes them all.

export type Verdict = "inlined" | "refused" | "mixed" | "guarded" | "intrinsic" | "unreported";

export interface List<Row> {
	items: Row[];
	next: string | null;
}

export interface Status {
	recording_problem: string | null;
	counts: { services: number; builds: number; decisions: number; inlined: number; refused: number };
	processes: { attached: number; unreachable: number };
	losses: { events: number };
}

export interface Service {
	name: string;
	latest_build: string | null;
	label: string | null;
	runtime: string | null;
	last_seen: string | null;
	builds: number;
	attached_processes: number;
	inlined_count: number;
	refused_count: number;
}

export interface Build {
	id: string;
	service: string;
	label: string | null;
	first_seen: string;
	origin: string;
}

export interface Deploy {
	time: string;
	service: string;
	build: string;
	label: string | null;
	previous_build: string | null;
	previous_label: string | null;
	replaced: string | null;
	running: number;
	rollback: boolean;
}

export interface Process {
	pid: number;
	build: string | null;
	namespace: string | null;
	pod: string | null;
	node: string | null;
	service: string | null;
	runtime: string | null;
	started: string;
	state: string;
	coverage: string | null;
	detail: string | null;
	lost_events: number | null;
	coverage_detail: string | null;
}

export interface Coverage {
	service: string;
	judged_sites: number;
	all_known: boolean;
	summary: string;
	detail: string | null;
	gap_detail: string | null;
}

export interface Bucket {
	time: string;
	inlined_count: number;
	refused_count: number;
}

export interface Reason {
	reason: string;
	count: number;
	meaning: string | null;
	advice: string | null;
}

export interface Named {
	id: string;
	name: string;
}

export interface ListedMethod extends Named {
	assembly: string | null;
	il_size: number | null;
	own: boolean;
}

export interface Advised {
	advice: string | null;
	remedy: string | null;
	edit_method: string | null;
	edit_method_id: string | null;
	edit_file: string | null;
	edit_line: number | null;
}

/** Deploys in a row that gave a call one verdict. */
export interface Stretch {
	verdict: Verdict;
	real_reason: string | null;
	placement: string;
	build: string;
	label: string | null;
	time: string;
	rollback: boolean;
	at_least: string | null;
	deploys: number;
	deploys_without_verdict: number;
	earlier_verdict: Verdict | null;
	earlier_build: string | null;
	earlier_label: string | null;
}

export interface Call extends Advised {
	since?: Stretch;
	trust: string | null;
	origin: string | null;
	callsite: string | null;
	caller: string | null;
	caller_id: string | null;
	callee: string | null;
	callee_id: string | null;
	il_offset: number | null;
	file: string | null;
	line: number | null;
	column: number | null;
	end_line: number | null;
	end_column: number | null;
	mark: "call" | "statement" | null;
	verdict: Verdict | "tier0" | null;
	placement: string | null;
	targets: string[];
	callee_il_size: number | null;
	real_reason: string | null;
	cached: boolean | null;
	jit_added: boolean;
	cpu_share: number | null;
	cpu_shared_by: number | null;
}

export interface Subject extends Named {
	assembly: string | null;
	service: string | null;
	build: string | null;
	label: string | null;
	runtime: string | null;
	il_size: number | null;
	file_id: string | null;
	file: string | null;
	line: number | null;
	no_data: string | null;
	no_data_detail: string | null;
	calls: Call[];
}

export interface ImageMethod {
	id: string | null;
	name: string | null;
	replaced?: boolean;
}

export interface Precompiled {
	state: string;
	detail: string;
	callees: ImageMethod[];
	callee_count: number | null;
	foreign_callee_count: number;
	roots: ImageMethod[];
	root_count: number | null;
}

export interface Method extends Subject {
	precompiled: Precompiled | null;
	origin: string | null;
	state_machine_id: string | null;
	tier: string | null;
	attributes: string[];
	no_calls: string | null;
	no_tree: string | null;
	unplaced: Call[];
	jit_added: Call[];
	warning: string | null;
	callers: Call[];
	caller_count: number;
	related: Named[];
	builds: { id: string; service: string; label: string | null; origin: string }[];
}

export interface Text {
	build: string | null;
	file: string | null;
	link: string | null;
	no_source: string | null;
	first_line: number | null;
	lines: string[];
	calls: Call[];
}

export interface Source extends Subject, Text {}

export interface SourceFile extends Text {
	service: string | null;
	methods: (Named & { line: number | null })[];
}

export interface ListedFile {
	id: string;
	file: string;
	assembly: string;
	has_source: boolean;
}

export interface Instruction {
	offset: number;
	opcode: string;
	operand: string | null;
	line: number | null;
	statement: string | null;
	added: string | null;
}

export interface Handler {
	kind: string;
	try_offset: number;
	try_end: number;
	handler_offset: number;
	handler_end: number;
	catch_type: string | null;
	added: string | null;
}

export interface Listing extends Subject {
	no_il: string | null;
	locals: { type: string; name: string | null }[];
	handlers: Handler[];
	instructions: Instruction[];
}

export interface Compilation {
	id: string;
	tier: string;
	root: string;
	root_instantiation: string | null;
	il_size: number | null;
	native_size: number | null;
	inlined_count: number;
	refused_count: number;
	complete: boolean;
	final: boolean;
}

export interface Decision {
	trust: string | null;
	caller_id: string | null;
	callsite: string | null;
	file: string | null;
	line: number | null;
	call_line: number | null;
	callee: string;
	callee_id: string;
	callee_il_size: number | null;
	inlined: boolean;
	guarded: boolean;
	discarded: boolean;
	placement: string;
	jit_added: boolean;
	reason: string | null;
	real_reason: string | null;
	children: Decision[] | null;
}

export interface Tree extends Compilation {
	build: string;
	decisions: Decision[];
	unplaced: Decision[];
}

export interface Site {
	file: string | null;
	id: string;
	build: string;
	label: string | null;
	first_seen: string;
	callee: string;
	line: number | null;
	il_offset: number | null;
	verdict: Verdict;
	real_reason: string | null;
	placement: string;
}

export interface Change extends Advised {
	id: string;
	kind: string;
	callee: string;
	callee_id: string;
	cause: string | null;
	reason_before: string | null;
	reason_after: string | null;
	verdict_before: Verdict | null;
	verdict_after: Verdict | null;
	il_size_before: number | null;
	il_size_after: number | null;
	sites: number;
	cpu_share: number | null;
	accepted: boolean | null;
	time: string;
	target_before: string | null;
	target_after: string | null;
	placement: string;
	suspected_kind: string | null;
	callee_file: string | null;
	callee_line: number | null;
	file: string | null;
	line: number | null;
	accept_rules: string[];
	callsite: string | null;
	call_method_id: string | null;
}

export interface AssemblyTotal {
	assembly: string | null;
	regressions: number;
	new_refusals: number;
	improvements: number;
	drift: number;
}

export interface Comparison extends List<Change> {
	service: string;
	from: string;
	to: string;
	from_label: string | null;
	to_label: string | null;
	packages: {package: string, version_before: string | null, version_after: string | null}[];
	totals: AssemblyTotal[];
	kinds: string | null;
	origin_after: string;
	runtime_before: string | null;
	runtime_after: string | null;
	sites_before: number;
	sites_compared: number;
	warning: string | null;
	coverage: Coverage;
	gap_detail: string | null;
}

export interface Evidence {
	callsite: string | null;
	caller: string;
	caller_id: string;
	root: string;
	root_id: string;
	il_offset: number | null;
	file: string | null;
	line: number | null;
	verdict_before: Verdict | null;
	verdict_after: Verdict | null;
	placement: string;
	in_loop: boolean;
	cpu_share: number | null;
	cpu_samples: number | null;
	cpu_shared_by: number | null;
}

export interface FindingSite {
	callsite: string | null;
	rule: string;
	caller: string | null;
	caller_id: string | null;
	callee: string | null;
	file: string | null;
	line: number | null;
	cpu_share: number | null;
	cpu_samples: number | null;
	cpu_shared_by: number | null;
}

export interface Findings extends List<Finding> {
	total: number;
	cold_omitted: number;
	ranked_by: string;
	warning: string | null;
	coverage: Coverage[];
	sampling: {summary: string, startup_dominates: boolean | null, unnamed: string | null}[];
}

export interface Finding extends Advised {
	code: string;
	trust: string | null;
	callsite: string | null;
	origin: string;
	call_share: number | null;
	call_seconds: number | null;
	total_cpu_share: number | null;
	total_cpu_samples: number | null;
	rules: string[];
	site_count: number;
	sites: FindingSite[];
	rule: string;
	service: string;
	build: string;
	caller: string | null;
	caller_id: string | null;
	callee: string | null;
	callee_id: string | null;
	file: string | null;
	line: number | null;
	callee_il_size: number | null;
	reason: string | null;
	message: string | null;
	cpu_share: number | null;
	cpu_shared_by: number | null;
}
