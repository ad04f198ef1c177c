import { defineSearchAttributeKey } from '@temporalio/common';
import { setCurrentDetails, upsertMemo, upsertSearchAttributes } from '@temporalio/workflow';
import { SEARCH_ATTRIBUTES } from '../src/program/messages.ts';
import { SUMMARY_MEMO, type RunSummary } from '../src/program/summary.ts';

const STATUS = defineSearchAttributeKey(SEARCH_ATTRIBUTES.status, 'KEYWORD');

/** Shows the run to Gatewalk's front ends (the memo) and in Temporal's own UI (details and search attributes). */
export function createPublisher(searchable: boolean) {
  let last: RunSummary | undefined;
  return (summary: RunSummary) => {
    if (JSON.stringify(summary) === JSON.stringify(last)) return;
    upsertMemo({ [SUMMARY_MEMO]: summary });
    if (searchable && summary.status !== last?.status) upsertSearchAttributes([{ key: STATUS, value: summary.status }]);
    setCurrentDetails(details(summary));
    last = summary;
  };
}

function details({ status, steps, gates, spend }: RunSummary) {
  return [
    `**${status}**, $${spend.usd.toFixed(2)} spent`,
    ...steps.map(({ id, setback }) => `Step \`${id}\`${setback ? `: ${setback.cause}, to be tried again` : ''}`),
    ...gates.map(({ id, choices }) => `Gate \`${id}\` is open: ${choices.join(', ')}`),
  ].join('\n\n');
}
