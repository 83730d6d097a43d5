// Times as text: seconds from the recording's start, or the time of day in a zone.
const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30]
  .flatMap((step) => [step, step * MINUTE])
  .concat([1, 2, 3, 6, 12].map((step) => step * HOUR))
  .sort((a, b) => a - b);
const PARTS = {
  year: "numeric",
  month: "2-digit",
  day: "2-digit",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
};

export const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const secondsText = (seconds) =>
  seconds
    .toFixed(9)
    .replace(/\.?0+$/, "")
    .replace(/^-0$/, "0");
export const decimalsOf = (seconds) => secondsText(seconds).split(".")[1]?.length ?? 0;

/** `start` is whole seconds after 1970 and nanoseconds, or null for a recording that has no date. */
export function clockOf(mode, start) {
  if (!start) return { isElapsed: true };
  const timeZone = mode === "local" ? LOCAL_ZONE : "UTC";
  const format = new Intl.DateTimeFormat("en-GB", { ...PARTS, timeZone, hourCycle: "h23", timeZoneName: "longOffset" });

  /** The date, the time of day and the zone at so many seconds. Without `decimals`, as many as there are. */
  function moment(seconds, decimals = null) {
    const exact = Number((start[1] / 1e9 + seconds).toFixed(decimals ?? 9));
    const whole = Math.floor(exact);
    const parts = format.formatToParts((start[0] + whole) * 1000).map(({ type, value }) => [type, value]);
    const { year, month, day, hour, minute, second, timeZoneName } = Object.fromEntries(parts);
    const fraction = (decimals === null ? secondsText(exact - whole) : (exact - whole).toFixed(decimals)).slice(1);
    const zone = timeZoneName.replace("GMT", "UTC").replace("+00:00", "");
    const ofDay = hour * HOUR + minute * MINUTE + Number(second) + exact - whole;
    return { date: `${year}-${month}-${day}`, time: `${hour}:${minute}:${second}${fraction}`, zone, ofDay };
  }

  function text(seconds, decimals = null) {
    const { date, time, zone } = moment(seconds, decimals);
    return `${date} ${time} ${zone}`;
  }
  return { isElapsed: mode === "elapsed", moment, text };
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

/** Round times with their labels, far enough apart to be read. */
export function ticksOf([from, to], width, clock) {
  const least = (pixels) => ((to - from) / width) * pixels;
  const digits = Math.max(-Math.floor(Math.log10(least(90))), 0);
  const wanted = least(clock.isElapsed ? 60 + 7 * digits : 80 + 7 * digits);
  const isOfDay = !clock.isElapsed && wanted > 1;
  const step = isOfDay
    ? (CLOCK_STEPS.find((one) => one >= wanted) ?? roundStep(Math.max(wanted / DAY, 1)) * DAY)
    : roundStep(wanted);
  const decimals = Math.min(Math.max(-Math.floor(Math.log10(step) + 1e-9), 0), 9);
  const shift = clock.isElapsed ? 0 : clock.moment(from).ofDay - from;

  function label(time) {
    if (clock.isElapsed) return time.toFixed(decimals).replace(/^-(?=[0.]+$)/, "");
    const moment = clock.moment(time, decimals);
    return step >= DAY || (step >= MINUTE && moment.ofDay === 0)
      ? moment.date
      : moment.time.slice(0, step >= MINUTE ? 5 : undefined);
  }
  const first = Math.ceil((from + shift) / step - 1e-9);
  const count = Math.min(Math.max(Math.floor((to + shift) / step + 1e-9) - first + 1, 0), 200);
  return Array.from({ length: count }, (_, at) => (first + at) * step - shift).map((time) => ({
    time,
    label: label(time),
  }));
}

export function axisTitleOf(clock, [from, to]) {
  if (clock.isElapsed) return clock.text ? `Seconds after ${clock.text(0)}` : "Seconds after the start";
  const [first, last] = [from, to].map((time) => clock.moment(time)).map(({ date, zone }) => `${date} ${zone}`);
  return first === last ? first : `${first} to ${last}`;
}
