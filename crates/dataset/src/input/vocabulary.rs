//! The words in covariates' names: in English, Spanish, Portuguese, German, French and Italian without their
//! accents, and as ADNI, NACC, DementiaBank and REDCap spell them.

/// Words with spaces between them. One that ends in `*` stands for any that begins so.
#[derive(Clone, Copy)]
pub(super) struct Vocabulary(pub &'static str);

impl Vocabulary {
    pub fn has(self, word: &str) -> bool {
        self.0.split_ascii_whitespace().any(|entry| match entry.strip_suffix('*') {
            Some(start) => word.starts_with(start),
            None => word == entry,
        })
    }

    pub fn has_any(self, words: &[String]) -> bool {
        words.iter().any(|word| self.has(word))
    }
}

pub(super) const AGE: Vocabulary = Vocabulary(
    "age ages edad idade alter lebensalter eta agein* ageat* ageyears ageyrs entryage visitage testage \
     examage baselineage subjectage patientage ptage naccage naccageb",
);
/// With one of these, an age or a time is part of the disease's history.
pub(super) const ONSET: Vocabulary = Vocabulary(
    "onset ageatonset dx symptom* sintoma* sintomi inicio debut esordio beginn pd parkinson* dementia \
     illness",
);
pub(super) const BIRTH: Vocabulary = Vocabulary(
    "birth* born dob yob ptdob ptdobyy yearofbirth dateofbirth nacimiento nascimento geburt* jahrgang \
     naissance nascita",
);
pub(super) const SEX: Vocabulary =
    Vocabulary("sex gender sexo sexe sesso geschlecht genero genre genere ptgender");
pub(super) const PERSONAL: Vocabulary = Vocabulary(
    "educ* edu pteducat school* yoe escolar* escuela estudios estudo estudos bildung* ausbildung* schul* \
     scolar* etudes istruzione height weight bmi imc altura estatura talla peso gewicht korpergrosse \
     grosse taille poids altezza race raza raca ethnic* etnia ptethcat ptraccat ptmarry marital smok* \
     fumador* fumante raucher* fumeur fumatore tabac* tabaq* handedness dialect* income occupation \
     profession* beruf",
);
pub(super) const SETTING: Vocabulary = Vocabulary(
    "site siteid device microphone mic recorder hospital clinic room examiner interviewer operator \
     tester rater transcriber session batch colprot origprot naccadc sitio sede clinica sala consultorio \
     dispositivo microfono microfone examinador* entrevistador* evaluador* avaliador* standort klinik \
     raum gerat mikrofon untersucher* hopital clinique salle appareil examinateur ospedale stanza \
     esaminatore",
);
/// These are a site alone, and part of a measure's name beside other words.
pub(super) const SETTING_ALONE: Vocabulary = Vocabulary(
    "centre center centro zentrum studycentre studycenter location samplerate sampleratehz bandwidthhz \
     codec wordsfrom redcapdataaccessgroup dataaccessgroup",
);
/// These are clinical wherever they stand in a name.
pub(super) const CLINICAL_PARTS: &[&str] =
    &["updrs", "moca", "mmse", "hoehn", "yahr", "levodopa", "ldopa", "grbas", "capev"];
pub(super) const CLINICAL: Vocabulary = Vocabulary(
    "bnt cdr* hy led ledd dose dosage dosis medica* medik* farmac* dbs disease diagnos* dx basedx curdx \
     subtype severity stage adas* mms meem mmst mattis blessed hamilton hamd htotal nyu ravlt* faq ecog* \
     apoe* abeta ptau ldeltotal digitscor trabscor mpacc* npi gds bdi pdq vhi rsi upsit schwab naccudsd \
     enfermedad doenca krankheit* erkrankung* maladie malattia estadio stadium stade stadio",
);
pub(super) const DATE: Vocabulary = Vocabulary(
    "date datetime timestamp examdate visitdate userdate year years month months day days week weeks \
     weekday season fecha datum jahr monat dia ano mes annee mois jour giorno anno mese",
);
/// "Time" is a moment, unless one of these makes it a length of speech.
pub(super) const SPEECH_TIME: Vocabulary = Vocabulary(
    "phonation pause pauses speech speaking onset rise articulation voiced voicing silence silent \
     response reaction total mean median std sd",
);
pub(super) const COUNTER: Vocabulary = Vocabulary(
    "index idx level row n no nr num number take trial recording record sample rep repeat \
     repetition run order fold split unnamed serial seq redcap instance",
);
/// Whole names of columns that only keep a table's books.
pub(super) const BOOKKEEPING: Vocabulary = Vocabulary(
    "spanstarts spanends input problem rid ptid naccid viscode* redcap* repeatinstrument eventname \
     surveyidentifier grupo gruppe groupe gruppo clase classe klasse",
);
