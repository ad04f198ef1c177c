interface ChoiceProps {
  /** The words for choosing none. */
  any: string;
  /** It may hold repeats. */
  among: string[];
  value: string | undefined;
  onChange(value: string | undefined): void;
}

export const Choice = ({ any, among, value, onChange }: ChoiceProps) => (
  <select aria-label={any} value={value ?? ''} onChange={(event) => onChange(event.target.value || undefined)}>
    <option value="">{any}</option>
    {[...new Set([...among, ...(value ? [value] : [])])].sort().map((each) => (
      <option key={each} value={each}>
        {each}
      </option>
    ))}
  </select>
);
